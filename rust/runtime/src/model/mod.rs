//! A loaded model: a session with named signatures, restored state and a sandbox.

mod inventory;
mod signature;
mod snapshot;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
pub use inventory::{Inventory, OutlineNode};
use prost::Message;
pub use signature::{Port, Signature};
use tinytf_compute::Precision;
use tinytf_formats::files::{folder_of, path_to_bytes};
use tinytf_formats::proto::{GraphDef, MetaGraphDef};
use tinytf_formats::saved_model::Startup;
use tinytf_graph::{Graph, ImportOptions, split_tensor_name};
use tinytf_ops::{Environment, Host, Permissions, Schema};
use tinytf_tensor::budget::Allowance;
use tinytf_tensor::{Buffer, ByteString, Code, Result, Status, Tensor, status};

use crate::{
    Function, Request, RunControl, Session, Settings, SharedGraph, Workspace, WorkspaceOptions,
};

/// A model may keep this many times the size of its files beyond the memory limit, for
/// the weights and their folded and packed copies.
const WEIGHT_COPIES: usize = 8;

#[derive(Clone, Default)]
pub struct ModelOptions {
    /// The threads that one kernel may use; 0 for all.
    pub threads: usize,
    /// The most bytes of tensors in one run.
    pub memory_limit: Option<usize>,
    pub precision: Precision,
    pub read_anywhere: bool,
    pub write: bool,
    pub host: Option<Arc<dyn Host>>,
}

/// The tensors of a signature that the caller chooses. What is absent is inferred.
#[derive(Default)]
pub struct Selection {
    pub inputs: Option<Vec<String>>,
    pub outputs: Option<Vec<String>>,
}

pub struct Model {
    session: Session,
    pub signatures: BTreeMap<String, Signature>,
    /// The folder of the assets, until they are embedded.
    assets: Option<PathBuf>,
    /// The restore op and the init op.
    startup_ops: Vec<String>,
    pub objects: Option<Objects>,
}

/// What a TensorFlow 2 model's functions are found by. It is a message because pickles hold it.
#[derive(Clone, Message)]
pub struct Objects {
    /// Without its graph.
    #[prost(message, required, tag = 1)]
    pub meta: MetaGraphDef,
    #[prost(bytes = "bytes", repeated, tag = 2)]
    pub asset_paths: Vec<Bytes>,
}

fn file_size(path: &Path) -> usize {
    path.metadata().map_or(0, |metadata| metadata.len() as usize)
}

impl Model {
    fn new(
        def: GraphDef,
        stored_size: usize,
        permissions: Permissions,
        options: ModelOptions,
    ) -> Result<Self> {
        let ModelOptions { threads, memory_limit, precision, read_anywhere, write, host } = options;
        let allowance = Allowance::new(memory_limit, stored_size.saturating_mul(WEIGHT_COPIES));
        let mut graph = Graph::default();
        allowance.for_setup(|| graph.import(def, &ImportOptions::default(), &Schema))?;
        let permissions = Permissions { read_anywhere, write, ..permissions };
        let environment = Environment { precision, permissions, host, ..Environment::default() };
        let (passes, devices) = (Settings::from_environment()?, Default::default());
        let options = WorkspaceOptions { environment, devices, threads, passes, allowance };
        let session = Session::new(SharedGraph::new(graph), options);
        let (signatures, assets, startup_ops, objects) = Default::default();
        Ok(Self { session, signatures, assets, startup_ops, objects })
    }

    fn select(&mut self, selection: &Selection) -> Result<()> {
        let signature = Signature::infer(&self.graph().read(), selection)?;
        self.signatures.insert(signature::DEFAULT_NAME.to_owned(), signature);
        Ok(())
    }

    /// The frozen graph that was read from `path`. It has no folder of its own to read.
    pub fn frozen(
        def: GraphDef,
        path: &Path,
        startup: &Startup,
        selection: &Selection,
        options: ModelOptions,
    ) -> Result<Self> {
        let mut model = Self::new(def, file_size(path), Permissions::default(), options)?;
        model.startup_ops.extend(startup.init_op.clone());
        model.select(selection)?;
        Ok(model)
    }

    /// A meta graph of the SavedModel file at `path`, which [`Self::start`] makes ready.
    pub fn saved(
        mut meta: MetaGraphDef,
        path: &Path,
        startup: &Startup,
        selection: &Selection,
        options: ModelOptions,
    ) -> Result<Self> {
        let folder = folder_of(path);
        let checkpoint = startup.restore.as_ref().map(|restore| restore.prefix.clone());
        let shards = checkpoint.iter().flat_map(|prefix| folder_of(prefix).read_dir()).flatten();
        let assets = startup.assets.iter().map(|(_, path)| path.clone());
        let sizes =
            shards.flatten().map(|shard| shard.path()).chain(assets).map(|path| file_size(&path));
        let own_size = startup.converted_size.unwrap_or_else(|| file_size(path));
        let stored_size = sizes.fold(own_size, usize::saturating_add);
        // A file under another name may lie among strangers, in a folder of downloads.
        let has_own_folder = startup.converted_size.is_none()
            && path.file_stem().is_some_and(|stem| stem == "saved_model");
        let readable = Vec::from_iter(has_own_folder.then(|| folder.to_owned()));
        let permissions = Permissions { readable, checkpoint, ..Permissions::default() };
        let def = meta.graph_def.take().unwrap_or_default();
        let mut model = Self::new(def, stored_size, permissions, options)?;
        model.assets = startup.converted_size.is_none().then(|| folder.join("assets"));
        model.startup_ops.extend(startup.restore.iter().map(|restore| restore.op.clone()));
        model.startup_ops.extend(startup.init_op.clone());
        model.signatures = Signature::all_of(&meta);
        if selection.inputs.is_some() || selection.outputs.is_some() {
            model.select(selection)?;
        }
        let asset_paths = startup.assets.iter().map(|(_, path)| path_to_bytes(path)).collect();
        model.objects = meta.object_graph_def.is_some().then_some(Objects { meta, asset_paths });
        Ok(model)
    }

    /// Restores the variables, then runs the init op.
    pub fn start(&self, startup: &Startup, poll: &dyn Fn() -> Result<()>) -> Result<()> {
        let assets = || startup.assets.iter().map(|(tensor, path)| (tensor, path));
        if let Some(restore) = &startup.restore {
            let feeds = assets().chain([(&restore.prefix_tensor, &restore.prefix)]);
            self.run_once(&restore.op, feeds.collect(), poll)?;
        }
        if let Some(op) = &startup.init_op {
            self.run_once(op, assets().collect(), poll)?;
        }
        Buffer::release_recycled();
        Ok(())
    }

    fn run_once(
        &self,
        op: &str,
        paths: BTreeMap<&String, &PathBuf>,
        poll: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let graph = self.graph().read();
        let target = graph.find(split_tensor_name(op).0);
        let target = target.ok_or_else(|| status!(DataLoss, "the graph has no op '{op}'"))?;
        let feeds = paths.keys().map(|name| graph.find_tensor(name)).collect::<Result<_>>()?;
        drop(graph);
        let mut values: Vec<_> = paths
            .values()
            .map(|path| Tensor::scalar(ByteString::from(path_to_bytes(path))))
            .collect();
        let request = Request { feeds, fetches: Vec::new(), targets: vec![target] };
        let function =
            Function::new(&self.session.workspace, self.graph().clone(), request, Vec::new())?;
        let control = RunControl { poll: Some(poll), is_setup: true, ..RunControl::default() };
        function.call(&mut values, control).map(drop)
    }

    pub fn graph(&self) -> &SharedGraph {
        &self.session.graph
    }

    pub fn workspace(&self) -> &Arc<Workspace> {
        &self.session.workspace
    }

    pub fn function(&self, request: &Request) -> Result<Arc<Function>> {
        self.session.function(request)
    }
}

/// A model's caller has no session in which to run an initializer.
#[cold]
pub fn explain_missing_state(error: Status) -> Status {
    match error.code() == Code::FailedPrecondition && error.message().contains("initialized") {
        true => error.note(
            "the model's files do not hold it: a GraphDef must be frozen, with \
             graph_util.convert_variables_to_constants, and a SavedModel needs an init op for \
             its tables and local variables",
        ),
        false => error,
    }
}
