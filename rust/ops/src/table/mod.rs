//! The table's row type and what a row's functions are given.

mod environment;
mod fused;
mod infer;
mod kernel;
mod parse;
mod recipe;
pub mod shapes;
mod signature;
mod weights;

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

pub use environment::{Environment, Host, Permissions, Resources};
pub use fused::Fused;
pub use infer::{Infer, Schema};
pub use kernel::{Call, IntoOutputs, Kernel, KernelResult, Setup, kernel};
pub use recipe::{Recipe, Step, Value};
pub use signature::{Argument, AttrKind, AttrSpec, Signature, Typing};
use tinytf_graph::{Attrs, Fact};
use tinytf_tensor::Result;
pub use weights::{Shared, Stored, Weights};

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
    /// Calls Python, which may take any time.
    CallsHost,
}

/// One row of the table.
#[derive(Clone, Copy)]
pub struct Op {
    declaration: &'static str,
    shape: ShapeFunction,
    builder: Option<KernelBuilder>,
    author: Option<recipe::Author>,
    effect: Effect,
}

impl Op {
    /// A pure op. `docs/architecture.md` gives the syntax of `declaration`.
    pub const fn new(
        declaration: &'static str,
        shape: ShapeFunction,
        build: KernelBuilder,
    ) -> Self {
        Self { declaration, shape, builder: Some(build), author: None, effect: Effect::Pure }
    }

    /// An op with no kernel, which the planner or executor carries out itself.
    pub const fn structural(declaration: &'static str, shape: ShapeFunction) -> Self {
        Self { declaration, shape, builder: None, author: None, effect: Effect::Pure }
    }

    /// A pure op that is the steps which `author` adds to a [`Recipe`].
    pub const fn composite(declaration: &'static str, author: recipe::Author) -> Self {
        Self { author: Some(author), ..Self::structural(declaration, shapes::unknown) }
    }

    pub const fn stateful(self) -> Self {
        Self { effect: Effect::Stateful, ..self }
    }

    pub const fn mutates(self) -> Self {
        Self { effect: Effect::Mutates, ..self }
    }

    pub const fn calls_host(self) -> Self {
        Self { effect: Effect::CallsHost, ..self }
    }
}

/// A row, with its declaration parsed on first use.
pub struct Entry {
    pub name: &'static str,
    pub family: &'static str,
    row: &'static Op,
    signature: OnceLock<Signature>,
}

static TABLE: LazyLock<FxHashMap<&str, Entry>> = LazyLock::new(|| {
    let mut table = FxHashMap::default();
    let rows = |&(family, groups): &(_, &'static [&'static [Op]])| {
        groups.iter().copied().flatten().map(move |row| (family, row))
    };
    for (family, row) in crate::FAMILIES.iter().flat_map(rows) {
        let name = row.declaration.split('(').next().unwrap_or_default();
        let known = table.insert(name, Entry { name, family, row, signature: OnceLock::new() });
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
        self.row.builder.is_some() || self.is_composite()
    }

    pub fn is_composite(&self) -> bool {
        self.row.author.is_some()
    }

    /// The steps of a composite op.
    pub fn recipe<'a>(&self, attrs: &'a Attrs, inputs: &[&Fact]) -> Result<Option<Recipe<'a>>> {
        self.row.author.map(|author| Recipe::new(author, attrs, inputs)).transpose()
    }

    /// Builds the kernel of a node whose attributes [`Signature::check`] has completed.
    pub fn build(&self, setup: &Setup) -> KernelResult {
        if let Some(recipe) = self.recipe(setup.attrs, setup.inputs)? {
            return recipe.build(setup);
        }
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
