//! Device names, such as `/job:localhost/replica:0/task:0/device:CPU:0`.

use std::fmt;

use crate::{Result, ensure, invalid};

/// The types that may stand alone, as in the legacy `/cpu:0`.
const BARE_TYPES: [&str; 5] = ["CPU", "GPU", "TPU", "CUSTOM", "EPU"];

/// A full or partial name. A missing part matches anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct DeviceName {
    pub job: Option<String>,
    pub replica: Option<i64>,
    pub task: Option<i64>,
    pub device_type: Option<String>,
    pub index: Option<i64>,
}

impl DeviceName {
    /// Reads a name as it may stand in a graph: its parts in any order, and `*` for any number.
    pub fn parse(text: &str) -> Result<Self> {
        let number = |digits: &str| match digits {
            "*" => Ok(None),
            _ => (digits.trim().parse().map(Some))
                .map_err(|_| invalid!("'{digits}' in the device name '{text}' is not a number")),
        };
        let mut name = Self::default();
        for part in text.split('/').filter(|part| !part.is_empty()) {
            let is_bare = |word: &str| BARE_TYPES.iter().any(|t| t.eq_ignore_ascii_case(word));
            match *part.split(':').collect::<Vec<_>>() {
                ["job", job] => name.job = Some(job.to_owned()),
                ["replica", replica] => name.replica = number(replica)?,
                ["task", task] => name.task = number(task)?,
                ["device", kind] => name.set_device(kind, None, text)?,
                ["device" | "physical_device", kind, index] => {
                    name.set_device(kind, number(index)?, text)?;
                }
                [kind] if is_bare(kind) => name.set_device(&kind.to_uppercase(), None, text)?,
                [kind, index] if is_bare(kind) => {
                    name.set_device(&kind.to_uppercase(), number(index)?, text)?;
                }
                _ => {
                    return Err(invalid!(
                        "'{part}' in the device name '{text}' is unknown: write a name such as \
                         '/cpu:0' or '/job:localhost/replica:0/task:0/device:CPU:0'"
                    ));
                }
            }
        }
        Ok(name)
    }

    fn set_device(&mut self, kind: &str, index: Option<i64>, text: &str) -> Result<()> {
        ensure!(self.device_type.is_none(), "the device name '{text}' has two device types");
        let kind = if matches!(kind, "cpu" | "gpu") { kind.to_uppercase() } else { kind.into() };
        (self.device_type, self.index) = (Some(kind), index);
        Ok(())
    }

    /// Whether `device` has every part that this name gives.
    pub fn matches(&self, device: &Self) -> bool {
        fn allows<T: PartialEq>(wanted: &Option<T>, found: &Option<T>) -> bool {
            wanted.is_none() || wanted == found
        }
        (allows(&self.job, &device.job) || self.job.as_deref() == Some("*"))
            && allows(&self.replica, &device.replica)
            && allows(&self.task, &device.task)
            && allows(&self.device_type, &device.device_type)
            && allows(&self.index, &device.index)
    }
}

/// The canonical spelling.
impl fmt::Display for DeviceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(job) = &self.job {
            write!(f, "/job:{job}")?;
        }
        if let Some(replica) = self.replica {
            write!(f, "/replica:{replica}")?;
        }
        if let Some(task) = self.task {
            write!(f, "/task:{task}")?;
        }
        match (&self.device_type, self.index) {
            (Some(kind), Some(index)) => write!(f, "/device:{kind}:{index}"),
            (Some(kind), None) => write!(f, "/device:{kind}:*"),
            (None, _) => Ok(()),
        }
    }
}
