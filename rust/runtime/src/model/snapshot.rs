//! A whole model in one message, for pickles: its graph, signatures, current state and assets.
//!
//! Stored pickles must load in every later release, so fields may only be added.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use prost::Message;
use rustc_hash::FxHashMap;
use tinytf_formats::files::{AtPath, path_from_bytes, path_to_bytes};
use tinytf_formats::proto::{GraphDef, TensorProto};
use tinytf_formats::tensor_proto;
use tinytf_ops::Permissions;
use tinytf_ops::text::StoredTable;
use tinytf_ops::variables::Variable;
use tinytf_tensor::{Code, Result, status};

use super::{Model, ModelOptions, Objects, Signature};

const FORMAT_VERSION: u32 = 1;

/// All that every version shares.
#[derive(Message)]
struct Header {
    #[prost(uint32, tag = 1)]
    format_version: u32,
}

#[derive(Message)]
struct Snapshot {
    #[prost(uint32, tag = 1)]
    format_version: u32,
    #[prost(message, optional, tag = 2)]
    graph: Option<GraphDef>,
    #[prost(btree_map = "string, message", tag = 3)]
    signatures: BTreeMap<String, Signature>,
    #[prost(message, repeated, tag = 4)]
    variables: Vec<SavedVariable>,
    #[prost(message, repeated, tag = 5)]
    assets: Vec<SavedFile>,
    #[prost(message, repeated, tag = 6)]
    tables: Vec<StoredTable>,
    #[prost(message, optional, tag = 7)]
    objects: Option<Objects>,
}

#[derive(Message)]
struct SavedVariable {
    /// Its key among the session's resources.
    #[prost(string, tag = 1)]
    resource: String,
    #[prost(string, tag = 2)]
    name: String,
    #[prost(message, required, tag = 3)]
    value: TensorProto,
}

#[derive(Message)]
struct SavedFile {
    /// Where it was, which is how the model's variables still refer to it.
    #[prost(bytes = "bytes", tag = 1)]
    path: Bytes,
    #[prost(bytes = "bytes", tag = 2)]
    content: Bytes,
}

/// The files under `folder` that the model may read. Links to folders are not followed.
fn readable_files(folder: &Path, permissions: &Permissions) -> Result<FxHashMap<PathBuf, Bytes>> {
    let mut files = FxHashMap::default();
    let mut folders = Vec::from_iter(folder.is_dir().then(|| folder.to_owned()));
    while let Some(folder) = folders.pop().filter(|folder| permissions.check_read(folder).is_ok()) {
        for entry in folder.read_dir().at(&folder)? {
            let entry = entry.at(&folder)?;
            let path = entry.path();
            if entry.file_type().at(&path)?.is_dir() {
                folders.push(path);
            } else if path.is_file() {
                match permissions.read(&path) {
                    Err(error) if error.code() == Code::PermissionDenied => {}
                    content => drop(files.insert(path, content?)),
                }
            }
        }
    }
    Ok(files)
}

impl Model {
    fn saved_variables(&self) -> Result<Vec<SavedVariable>> {
        let mut saved = Vec::new();
        for (resource, variable) in self.workspace().options.environment.resources.all::<Variable>()
        {
            if let Ok(value) = variable.read() {
                let value = tensor_proto::encode(&value).map_err(|e| e.context(&variable.name))?;
                saved.push(SavedVariable { resource, name: variable.name.clone(), value });
            }
        }
        saved.sort_by(|left, right| left.resource.cmp(&right.resource));
        Ok(saved)
    }

    fn saved_assets(&self) -> Result<Vec<SavedFile>> {
        let permissions = &self.workspace().options.environment.permissions;
        let files = match &self.assets {
            Some(folder) => readable_files(folder, permissions)?,
            None => permissions.embedded.clone(),
        };
        let sorted = BTreeMap::from_iter(files).into_iter();
        Ok(sorted
            .map(|(path, content)| SavedFile { path: path_to_bytes(&path), content })
            .collect())
    }

    pub fn snapshot(&self) -> Result<Vec<u8>> {
        let snapshot = Snapshot {
            format_version: FORMAT_VERSION,
            graph: Some(self.graph().read().export(false)?),
            signatures: self.signatures.clone(),
            variables: self.saved_variables()?,
            assets: self.saved_assets()?,
            tables: StoredTable::all_in(&self.workspace().options.environment.resources)?,
            objects: self.objects.clone(),
        };
        Ok(snapshot.encode_to_vec())
    }

    pub fn from_snapshot(wire: Bytes, options: ModelOptions) -> Result<Self> {
        let corrupt = |error| status!(DataLoss, "the pickled model is corrupt: {error}");
        let (size, version) =
            (wire.len(), Header::decode(wire.clone()).map_err(corrupt)?.format_version);
        if version != FORMAT_VERSION {
            return Err(status!(
                Unimplemented,
                "the model was pickled in format {version}, and this tinytf reads format \
                 {FORMAT_VERSION}: upgrade it"
            ));
        }
        let snapshot = Snapshot::decode(wire).map_err(corrupt)?;
        let embed =
            |file: &SavedFile| (path_from_bytes(&file.path), Bytes::copy_from_slice(&file.content));
        let embedded = snapshot.assets.iter().map(embed).collect();
        let permissions = Permissions { embedded, ..Permissions::default() };
        let mut model = Self::new(snapshot.graph.unwrap_or_default(), size, permissions, options)?;
        (model.signatures, model.objects) = (snapshot.signatures, snapshot.objects);
        let resources = &model.workspace().options.environment.resources;
        for SavedVariable { resource, name, value } in &snapshot.variables {
            let value = tensor_proto::decode(value)?;
            resources
                .get_or_create(resource, || Variable::new(name, value.dtype()))
                .assign(value)?;
        }
        let restore = || snapshot.tables.iter().try_for_each(|table| table.restore_to(resources));
        model.workspace().options.allowance.for_setup(restore)?;
        Ok(model)
    }
}
