//! Which instruction set the tuned kernels use.

use std::sync::OnceLock;

use crate::Precision;

/// The environment variable that forces an instruction set.
const SETTING: &str = "TINYTF_ISA";

/// An instruction set that this machine has: only [`Isa::available`] makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(pub(crate) Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    Neon,
    Scalar,
}

impl Isa {
    /// Every set that this machine has, fastest first.
    pub fn available() -> Vec<Self> {
        let mut kinds = Vec::new();
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            if is_x86_feature_detected!("avx512f")
                && is_x86_feature_detected!("avx512vl")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512bw")
            {
                kinds.push(Kind::Avx512);
            }
            kinds.push(Kind::Avx2);
        }
        #[cfg(target_arch = "aarch64")]
        kinds.push(Kind::Neon);
        kinds.push(Kind::Scalar);
        kinds.into_iter().map(Self).collect()
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512 => "avx512",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 => "avx2",
            #[cfg(target_arch = "aarch64")]
            Kind::Neon => "neon",
            Kind::Scalar => "scalar",
        }
    }

    /// About how many times as fast as float32 its products are, if it has the instructions.
    #[inline]
    pub(crate) fn gain(self, precision: Precision) -> Option<f64> {
        match (self.0, precision) {
            (_, Precision::Float32) => Some(1.0),
            #[cfg(target_arch = "x86_64")]
            (Kind::Avx512, Precision::Bfloat16) if is_x86_feature_detected!("avx512bf16") => {
                Some(1.8)
            }
            #[cfg(target_arch = "x86_64")]
            (Kind::Avx512, Precision::Int8) if is_x86_feature_detected!("avx512vnni") => Some(3.3),
            #[cfg(target_arch = "x86_64")]
            (Kind::Avx2, Precision::Int8) => Some(1.7),
            #[cfg(target_arch = "aarch64")]
            (Kind::Neon, Precision::Int8) if std::arch::is_aarch64_feature_detected!("dotprod") => {
                Some(3.0)
            }
            _ => None,
        }
    }

    /// `wanted` if this set has the instructions for it, or else float32.
    pub fn precision_for(self, wanted: Precision) -> Precision {
        self.gain(wanted).map_or(Precision::Float32, |_| wanted)
    }

    /// The set that `TINYTF_ISA` names, or else the fastest.
    pub fn from_environment() -> Result<Self, String> {
        let available = Self::available();
        let wanted = std::env::var(SETTING).unwrap_or_default();
        let found = available.iter().find(|isa| wanted.is_empty() || isa.name() == wanted);
        found.copied().ok_or_else(|| {
            let names: Vec<_> = available.iter().map(|isa| isa.name()).collect();
            format!("{SETTING} is '{wanted}', but this machine has only {}", names.join(", "))
        })
    }

    /// The set in use. The Python module refuses to load on a bad setting, before this is called.
    #[inline]
    pub fn current() -> Self {
        static CURRENT: OnceLock<Isa> = OnceLock::new();
        *CURRENT.get_or_init(|| Self::from_environment().unwrap_or_else(|error| panic!("{error}")))
    }
}
