//! What a session lends to its kernels: shared state, permissions, and the host language.

use std::any::{Any, TypeId};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use tinytf_compute::Precision;
use tinytf_tensor::{Bytes, DType, Object, Result, Status, Tensor, status};

use super::{Setup, Weights};

#[derive(Default)]
pub struct Environment {
    pub resources: Resources,
    pub weights: Weights,
    /// For products with constant weights. The instruction set in use has it.
    pub precision: Precision,
    pub permissions: Permissions,
    /// Absent where graphs may not call Python.
    pub host: Option<Arc<dyn Host>>,
}

/// Runs the functions that a graph's `PyFunc` nodes name, and its datasets.
pub trait Host: Send + Sync {
    fn call(&self, token: &str, inputs: &[Tensor], dtypes: &[DType]) -> Result<Vec<Tensor>>;
}

/// What ops may do with files. The default allows nothing.
#[derive(Clone, Debug, Default)]
pub struct Permissions {
    pub read_anywhere: bool,
    /// Folders that may be read even without `read_anywhere`.
    pub readable: Vec<PathBuf>,
    pub write: bool,
    /// A checkpoint that may be restored even if its files are links, as in download caches.
    pub checkpoint: Option<PathBuf>,
    /// Files that are read from memory: the assets of an unpickled model.
    pub embedded: FxHashMap<PathBuf, Bytes>,
}

impl Permissions {
    pub fn all() -> Self {
        Self { read_anywhere: true, write: true, ..Self::default() }
    }

    /// The path to open in order to read `path`. Links and `..` cannot leave a readable folder.
    pub fn check_read(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let path = path.as_ref();
        if self.read_anywhere {
            return Ok(path.to_owned());
        }
        let real = resolve(path);
        let holds = |folder: &PathBuf| match (&real, folder.canonicalize()) {
            (Some(real), Ok(folder)) => real.starts_with(folder),
            _ => false,
        };
        let allowed = self.readable.iter().any(holds);
        real.filter(|_| allowed).ok_or_else(|| denied("read", path))
    }

    /// All of the file at `path`.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Bytes> {
        match self.embedded.get(path.as_ref()) {
            Some(content) => Ok(content.clone()),
            None => tinytf_formats::files::read(&self.check_read(path)?),
        }
    }

    /// The path to open in order to write `path`.
    pub fn check_write(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let path = path.as_ref();
        if self.write { Ok(path.to_owned()) } else { Err(denied("write", path)) }
    }
}

/// The canonical form of a path whose last parts, like a checkpoint's prefix, need not exist.
fn resolve(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let mut real = existing.canonicalize().ok()?;
    for part in path.strip_prefix(existing).ok()?.components() {
        let std::path::Component::Normal(name) = part else { return None };
        real.push(name);
    }
    Some(real)
}

fn denied(verb: &str, path: &Path) -> Status {
    status!(
        PermissionDenied,
        "the model may not {verb} {}: if you trust it, pass allow=['{verb}'] to tinytf.load",
        path.display()
    )
}

/// State that outlives a run, such as variables and tables, by type and name.
#[derive(Default)]
pub struct Resources(Mutex<FxHashMap<(TypeId, String), Object>>);

impl Resources {
    pub fn get_or_create<T: Any + Send + Sync>(
        &self,
        name: &str,
        make: impl FnOnce() -> T,
    ) -> Arc<T> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = all.entry((TypeId::of::<T>(), name.to_owned()));
        let object = entry.or_insert_with(|| Arc::new(make())).clone();
        object.downcast().expect("the key holds the type")
    }

    /// Every resource of one type, with its name.
    pub fn all<T: Any + Send + Sync>(&self) -> Vec<(String, Arc<T>)> {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let typed = |((_, name), object): (&(_, String), &Object)| {
            Some((name.clone(), object.clone().downcast().ok()?))
        };
        all.iter().filter_map(typed).collect()
    }
}

/// The `shared_name` by which TensorFlow 2 asks for a resource that nothing else shares.
const ANONYMOUS: &str = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

impl Setup<'_> {
    /// The resource that this node's `container` and `shared_name`, or else its name, refer to.
    pub fn resource<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        let name = match self.attrs.text("shared_name").unwrap_or_default() {
            "" | ANONYMOUS => self.name,
            shared => shared,
        };
        let container = self.attrs.text("container").unwrap_or_default();
        self.environment.resources.get_or_create(&format!("{container}:{name}"), make)
    }
}
