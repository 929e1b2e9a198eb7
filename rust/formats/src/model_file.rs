//! Finding and parsing a SavedModel or frozen graph, and saying what a wrong file is instead.

use std::fs;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use prost::Message;
use tinytf_tensor::{Result, Status, status};

use crate::checkpoint::{self, index_path};
use crate::files::{self, AtPath, folder_of};
use crate::proto::{GraphDef, MetaGraphDef, SavedModel};
use crate::{foreign, text_format};

/// The most bytes in one protobuf message.
const MAX_FILE_LEN: u64 = i32::MAX as u64;
const SAVED_MODEL_NAMES: [&str; 2] = ["saved_model.pb", "saved_model.pbtxt"];
/// A binary graph has a control character this early: the tag of its first node's op.
const SNIFFED_LEN: usize = 4096;
/// The most names that an error lists.
const LISTED: usize = 5;

pub enum Content {
    SavedModel(SavedModel),
    Frozen(Box<GraphDef>),
}

pub struct ModelFile {
    /// Absolute, so that assets are found after a change of directory.
    pub path: PathBuf,
    pub content: Content,
}

fn saved_model_in(folder: &Path) -> Option<PathBuf> {
    SAVED_MODEL_NAMES.iter().map(|name| folder.join(name)).find(|path| path.exists())
}

fn is_checkpoint(path: &Path) -> Status {
    status!(
        DataLoss,
        "{} is a training checkpoint, not a SavedModel or frozen graph: restore it with \
         train.import_meta_graph, or read its tensors with train.load_checkpoint",
        path.display()
    )
}

/// Says what a folder holds in place of a SavedModel.
fn explain_folder(folder: &Path) -> Status {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    let ends_in = |path: &Path, endings: &[&str]| {
        path.extension().is_some_and(|ending| endings.iter().any(|known| ending == *known))
    };
    let list = |matches: &dyn Fn(&Path) -> bool| {
        let found = paths.iter().filter(|path| matches(path)).take(LISTED);
        found.map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
    };
    let (nested, graphs) = (
        list(&|path| saved_model_in(path).is_some()),
        list(&|path| ends_in(path, &["pb", "pbtxt"])),
    );
    let hint = if !nested.is_empty() {
        format!(": pass one of the folders that do, {nested}")
    } else if paths.iter().any(|path| ends_in(path, &["index", "meta", "ckpt"])) {
        return is_checkpoint(folder);
    } else if !graphs.is_empty() {
        format!(": for a frozen graph, pass the file itself to tinytf.load, {graphs}")
    } else {
        String::new()
    };
    status!(NotFound, "{} holds no saved_model.pb or saved_model.pbtxt{hint}", folder.display())
}

fn parse_text(path: &Path, file: &[u8]) -> Result<Content> {
    let parse = || {
        let text = str::from_utf8(file).map_err(|error| status!(DataLoss, "{error}"))?;
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let first =
            text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
        match first.unwrap_or_default().split(|c: char| !c.is_alphanumeric() && c != '_').next() {
            Some("saved_model_schema_version" | "meta_graphs") => {
                text_format::parse("SavedModel", text).map(|model| Some(Content::SavedModel(model)))
            }
            Some("meta_info_def" | "graph_def" | "model_checkpoint_path") => Ok(None),
            _ => text_format::parse("GraphDef", text)
                .map(|graph| Some(Content::Frozen(Box::new(graph)))),
        }
    };
    let context =
        format!("{} is cut off, or is no model in protobuf's text format", path.display());
    parse().map_err(|error| error.context(context))?.ok_or_else(|| is_checkpoint(path))
}

fn parse_binary(path: &Path, file: Bytes) -> Result<Content> {
    // A SavedModel starts with its version, or else with a meta graph; a GraphDef with a node.
    let as_saved_model = || SavedModel::decode(file.clone());
    let error = if file[0] == 0x08 {
        match as_saved_model() {
            Ok(model) => return Ok(Content::SavedModel(model)),
            Err(error) => Some(error),
        }
    } else {
        let error = match GraphDef::decode(file.clone()) {
            Ok(graph) if graph.node.iter().any(|node| !node.op.is_empty()) => {
                return Ok(Content::Frozen(Box::new(graph)));
            }
            other => other.err(),
        };
        let has_nodes = |meta: &MetaGraphDef| meta.graph_def.iter().any(|g| !g.node.is_empty());
        if let Some(model) = as_saved_model().ok().filter(|m| m.meta_graphs.iter().any(has_nodes)) {
            return Ok(Content::SavedModel(model));
        }
        if MetaGraphDef::decode(file.clone()).is_ok_and(|meta| has_nodes(&meta)) {
            return Err(is_checkpoint(path));
        }
        error
    };
    let (name, len) = (path.display(), file.len());
    let problem = error.map(|error| error.to_string()).unwrap_or_default();
    Err(match path.extension().and_then(|ending| ending.to_str()).unwrap_or_default() {
        _ if checkpoint::is_table(&file) => is_checkpoint(path),
        ending if ending.starts_with("data-") => is_checkpoint(path),
        "onnx" => status!(DataLoss, "{name} is an ONNX model: tinytf runs the TensorFlow original"),
        _ if problem.contains("recursion limit") => {
            let limit = text_format::MAX_NESTING;
            status!(DataLoss, "{name} has messages that nest deeper than the limit of {limit}")
        }
        _ if problem.contains("underflow") => {
            status!(DataLoss, "{name} is cut off after {len} bytes: download it again")
        }
        _ => status!(DataLoss, "{name} is corrupt or cut off, or is no SavedModel or GraphDef"),
    })
}

impl ModelFile {
    /// Reads a SavedModel's folder or file, or a frozen graph, in the binary or the text format.
    /// The content decides which, not the name.
    pub fn read(given: &Path) -> Result<Self> {
        let path = match given.is_dir() {
            true => saved_model_in(given).ok_or_else(|| explain_folder(given))?,
            false if index_path(given).is_file() => return Err(is_checkpoint(given)),
            false => given.to_owned(),
        };
        if files::open(&path)?.1 > MAX_FILE_LEN {
            return Err(status!(DataLoss, "{} is past protobuf's limit of 2 GB", path.display()));
        }
        let file = files::read(&path)?;
        foreign::refuse(&path, &file)?;
        let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        let content = match file.iter().take(SNIFFED_LEN).any(is_control) {
            true => parse_binary(&path, file)?,
            false => parse_text(&path, &file)?,
        };
        let name = path.display();
        match &content {
            Content::Frozen(_) if given.is_dir() => Err(status!(
                DataLoss,
                "{name} is a frozen GraphDef, not a SavedModel: pass the file itself to tinytf.load"
            )),
            Content::Frozen(graph) if graph.node.is_empty() => {
                Err(status!(DataLoss, "{name} holds no graph"))
            }
            Content::SavedModel(model) if model.meta_graphs.is_empty() => {
                Err(status!(DataLoss, "{name} holds no graph: it is cut off, or is no SavedModel"))
            }
            _ => Ok(Self { path: std::path::absolute(&path).at(&path)?, content }),
        }
    }

    pub fn folder(&self) -> &Path {
        folder_of(&self.path)
    }
}
