//! A map from edges, in the order of their nodes. Compiling visits nodes in about that order, so
//! it stays in the cache on graphs where a hash map would not.

use tinytf_graph::Edge;

use crate::ir::Ir;

/// The port that stands for a node having run.
pub const SIGNAL: usize = usize::MAX;

pub struct EdgeMap<T> {
    /// Where each node's entries start: its signal, then its outputs. The last is the end.
    starts: Vec<usize>,
    entries: Vec<Option<T>>,
    len: usize,
}

impl<T> EdgeMap<T> {
    pub fn new(ir: &Ir) -> Self {
        let (mut starts, mut entries) = (Vec::with_capacity(ir.len() + 1), Vec::new());
        for node in ir.nodes() {
            starts.push(entries.len());
            entries.resize_with(entries.len() + 1 + node.outputs.len(), || None);
        }
        starts.push(entries.len());
        Self { starts, entries, len: 0 }
    }

    fn position(&self, edge: Edge) -> usize {
        let position = self.starts[edge.node] + edge.port.wrapping_sub(SIGNAL);
        assert!(position < self.starts[edge.node + 1], "a node has no such output");
        position
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, edge: Edge) -> Option<&T> {
        self.entries[self.position(edge)].as_ref()
    }

    pub fn get_mut(&mut self, edge: Edge) -> Option<&mut T> {
        let position = self.position(edge);
        self.entries[position].as_mut()
    }

    pub fn insert(&mut self, edge: Edge, value: T) {
        let position = self.position(edge);
        self.len += usize::from(self.entries[position].replace(value).is_none());
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().flatten()
    }
}
