//! A session's tables as messages, for a model's pickles. Fields may only be added.

use prost::Message;
use tinytf_formats::proto::TensorProto;
use tinytf_formats::tensor_proto;

use super::table::{Kind, Table};
use crate::Resources;
use crate::prelude::*;

/// By their number in pickles.
const KINDS: [Kind; 3] = [Kind::Static, Kind::Mutable, Kind::Dense];

#[derive(Message)]
pub struct StoredTable {
    /// Its key among the session's resources.
    #[prost(string, tag = 1)]
    resource: String,
    #[prost(string, tag = 2)]
    name: String,
    #[prost(uint32, tag = 3)]
    kind: u32,
    #[prost(message, required, tag = 4)]
    keys: TensorProto,
    #[prost(message, required, tag = 5)]
    values: TensorProto,
}

impl StoredTable {
    /// The tables that have been filled, in a fixed order.
    pub fn all_in(resources: &Resources) -> Result<Vec<Self>> {
        let mut tables = resources.all::<Table>();
        tables.sort_by(|left, right| left.0.cmp(&right.0));
        let store = |(resource, table): (String, std::sync::Arc<Table>)| {
            let [keys, values] = table.export_into(None)?;
            let (keys, values) = (tensor_proto::encode(&keys)?, tensor_proto::encode(&values)?);
            let kind = KINDS.iter().position(|&kind| kind == table.kind).unwrap_or_default() as u32;
            Ok(Self { resource, name: table.name.clone(), kind, keys, values })
        };
        tables.into_iter().filter(|(_, table)| table.is_initialized()).map(store).collect()
    }

    pub fn restore_to(&self, resources: &Resources) -> Result<()> {
        let (keys, values) =
            (tensor_proto::decode(&self.keys)?, tensor_proto::decode(&self.values)?);
        let kind = KINDS.get(self.kind as usize);
        let kind = *kind.ok_or_else(|| invalid!("table {} is of an unknown kind", self.name))?;
        let value_shape = values.shape().iter().skip(1).copied().collect();
        let table = Table::new(&self.name, kind, keys.dtype(), values.dtype(), value_shape)?;
        resources.get_or_create(&self.resource, || table).import(&keys, &values)
    }
}
