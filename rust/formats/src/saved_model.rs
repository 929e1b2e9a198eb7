//! What a stored model needs before it runs: its checkpoint, assets and init op.

use std::path::{Component, Path, PathBuf};

use prost::Message;
use tinytf_tensor::{Result, ensure, status};

use crate::proto::collection_def::Kind;
use crate::proto::tensor_info::Encoding;
use crate::proto::{AssetFileDef, GraphDef, MetaGraphDef, TensorInfo};

/// Signatures that start like this are the loader's, not the user's.
pub const RESERVED_SIGNATURES: &str = "__saved_model_";
pub(crate) const INIT_SIGNATURE: &str = "__saved_model_init_op";
pub(crate) const INIT_COLLECTIONS: [&str; 2] = ["saved_model_main_op", "legacy_init_op"];
const TABLES_OP: &str = "init_all_tables";
const ASSET_COLLECTION: &str = "saved_model_assets";

pub struct Restore {
    /// The tensor that takes the checkpoint's prefix.
    pub prefix_tensor: String,
    pub op: String,
    pub prefix: PathBuf,
}

#[derive(Default)]
pub struct Startup {
    pub restore: Option<Restore>,
    /// The tensors that take the assets' paths.
    pub assets: Vec<(String, PathBuf)>,
    pub init_op: Option<String>,
    /// The size of a model that was made in memory from a file of another kind.
    pub converted_size: Option<usize>,
}

fn tensor_name(info: Option<&TensorInfo>) -> Option<String> {
    match &info?.encoding {
        Some(Encoding::Name(name)) => Some(name.clone()),
        _ => None,
    }
}

pub(crate) fn collection<'a>(meta: &'a MetaGraphDef, key: &str) -> Option<&'a Kind> {
    meta.collection_def.get(key)?.kind.as_ref()
}

fn restore(meta: &MetaGraphDef, folder: &Path) -> Result<Option<Restore>> {
    let Some(saver) = &meta.saver_def else { return Ok(None) };
    let (variables, graph) = (folder.join("variables"), meta.graph_def.as_ref());
    let prefix = variables.join("variables");
    let has_files = variables.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    if has_files {
        let (prefix_tensor, op) =
            (saver.filename_tensor_name.clone(), saver.restore_op_name.clone());
        return Ok(Some(Restore { prefix_tensor, op, prefix }));
    }
    let mut ops = graph.iter().flat_map(|graph| &graph.node).map(|node| node.op.as_str());
    if ops.any(|op| {
        matches!(op, "Variable" | "VariableV2" | "VarHandleOp") || op.starts_with("Mutable")
    }) {
        return Err(status!(
            NotFound,
            "this SavedModel is no frozen graph: it keeps its weights in {}, which is missing or \
             empty. Copy the model's whole folder",
            variables.display()
        ));
    }
    Ok(None)
}

fn assets(meta: &MetaGraphDef, folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut assets = meta.asset_file_def.clone();
    if let (true, Some(Kind::AnyList(list))) =
        (assets.is_empty(), collection(meta, ASSET_COLLECTION))
    {
        for any in &list.value {
            let asset = AssetFileDef::decode(any.value.clone());
            assets.push(asset.map_err(|error| status!(DataLoss, "an asset is corrupt: {error}"))?);
        }
    }
    let locate = |asset: &AssetFileDef| {
        let name = &asset.filename;
        let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        ensure!(Path::new(name).components().all(is_plain), "asset '{name}' is outside the model");
        let tensor = tensor_name(asset.tensor_info.as_ref());
        let tensor = tensor.ok_or_else(|| status!(DataLoss, "asset '{name}' names no tensor"))?;
        Ok((tensor, folder.join("assets").join(name)))
    };
    assets.iter().map(locate).collect()
}

fn init_op(meta: &MetaGraphDef) -> Result<Option<String>> {
    if let Some(signature) = meta.signature_def.get(INIT_SIGNATURE) {
        return Ok(tensor_name(signature.outputs.get(INIT_SIGNATURE)));
    }
    match INIT_COLLECTIONS.iter().find_map(|key| collection(meta, key)) {
        Some(Kind::NodeList(list)) => {
            ensure!(list.value.len() == 1, "the model has {} init ops, not one", list.value.len());
            Ok(Some(list.value[0].clone()))
        }
        _ => Ok(None),
    }
}

impl Startup {
    /// A frozen graph keeps its tables by keeping the op that `tables_initializer` made.
    pub fn of_frozen(graph: &GraphDef) -> Self {
        let has_tables = graph.node.iter().any(|node| node.name == TABLES_OP);
        Self { init_op: has_tables.then(|| TABLES_OP.to_owned()), ..Self::default() }
    }

    /// Adds to `meta` the ops that it lacks. Without `needs_weights`, they may be missing.
    pub fn of(meta: &mut MetaGraphDef, folder: &Path, needs_weights: bool) -> Result<Self> {
        crate::startup_ops::add_missing(meta, folder)?;
        let restore = restore(meta, folder)
            .or_else(|error| if needs_weights { Err(error) } else { Ok(None) });
        let (restore, assets) = (restore?, assets(meta, folder)?);
        Ok(Self { restore, assets, init_op: init_op(meta)?, converted_size: None })
    }
}
