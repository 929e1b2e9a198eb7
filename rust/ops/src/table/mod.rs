//! The table's row type and what a row's functions are given.

mod environment;
mod infer;
mod kernel;
mod parse;
pub mod shapes;
mod signature;

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

pub use environment::{Environment, Host, Permissions, Resources};
pub use infer::{Infer, Schema};
pub use kernel::{Call, IntoOutputs, Kernel, KernelResult, Setup, kernel};
pub use signature::{Argument, AttrKind, AttrSpec, Signature, Typing};
use tinytf_tensor::Result;

pub type ShapeFunction = fn(&mut Infer) -> Result<()>;
pub type KernelBuilder = fn(&Setup) -> KernelResult;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Outputs follow from inputs, so the op may be folded, merged or dropped.
    Pure,
    /// Reads or changes something besides its inputs.
    Stateful,
    /// Changes a variable or table. It runs as late as its consumers allow, so that reads that
    /// are not ordered after it see the old value.
    Mutates,
}

/// One row of the table.
#[derive(Clone, Copy)]
pub struct Op {
    declaration: &'static str,
    shape: ShapeFunction,
    builder: Option<KernelBuilder>,
    effect: Effect,
}

impl Op {
    /// A pure op. `docs/architecture.md` gives the syntax of `declaration`.
    pub const fn new(
        declaration: &'static str,
        shape: ShapeFunction,
        build: KernelBuilder,
    ) -> Self {
        Self { declaration, shape, builder: Some(build), effect: Effect::Pure }
    }

    /// An op with no kernel, which the planner or executor carries out itself.
    pub const fn structural(declaration: &'static str, shape: ShapeFunction) -> Self {
        Self { declaration, shape, builder: None, effect: Effect::Pure }
    }

    pub const fn stateful(self) -> Self {
        Self { effect: Effect::Stateful, ..self }
    }

    pub const fn mutates(self) -> Self {
        Self { effect: Effect::Mutates, ..self }
    }
}

/// A row, with its declaration parsed on first use.
pub struct Entry {
    pub name: &'static str,
    row: &'static Op,
    signature: OnceLock<Signature>,
}

static TABLE: LazyLock<FxHashMap<&str, Entry>> = LazyLock::new(|| {
    let mut table = FxHashMap::default();
    for row in crate::FAMILIES.iter().copied().flatten().copied().flatten() {
        let name = row.declaration.split('(').next().unwrap_or_default();
        let known = table.insert(name, Entry { name, row, signature: OnceLock::new() });
        assert!(known.is_none(), "{name} is declared twice");
    }
    table
});

pub fn lookup(name: &str) -> Option<&'static Entry> {
    TABLE.get(name)
}

/// Every op, by name.
pub fn entries() -> Vec<&'static Entry> {
    let mut entries: Vec<_> = TABLE.values().collect();
    entries.sort_by_key(|entry| entry.name);
    entries
}

impl Entry {
    pub fn signature(&self) -> &Signature {
        self.signature.get_or_init(|| {
            parse::signature(self.row.declaration)
                .unwrap_or_else(|error| panic!("bad declaration of {}: {error}", self.name))
        })
    }

    pub fn effect(&self) -> Effect {
        self.row.effect
    }

    pub fn has_kernel(&self) -> bool {
        self.row.builder.is_some()
    }

    /// Builds the kernel of a node whose attributes [`Signature::check`] has completed.
    pub fn build(&self, setup: &Setup) -> KernelResult {
        let missing =
            || tinytf_tensor::status!(Unimplemented, "{} runs only in a graph", self.name);
        self.row.builder.ok_or_else(missing)?(setup)
    }
}

impl std::fmt::Debug for Entry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_declaration_parses() {
        for entry in super::entries() {
            assert!(super::parse::signature(entry.row.declaration).is_ok(), "{}", entry.name);
        }
    }
}
