//! The limits on inlining. A few functions that each call the next twice make an endless graph.

use rustc_hash::FxHashMap;
use tinytf_formats::proto::NodeDef;
use tinytf_formats::proto::attr_value::Value;
use tinytf_graph::{Graph, Library};
use tinytf_tensor::{Result, ensure};

use crate::ir::check_node_count;

const MAX_CALL_DEPTH: usize = 64;
/// A node counts once more for each time that this many bytes are put before its name.
const PREFIX_BYTES: usize = 1024;

#[derive(Default)]
pub struct Inlining {
    /// The size of the bodies so far.
    spent: usize,
    sizes: FxHashMap<String, usize>,
}

/// The names that may be functions which a node calls.
fn callees(node: &NodeDef) -> impl Iterator<Item = &str> {
    // A call of an unsupported op is never inlined.
    let attrs = node.attr.values().filter(|_| tinytf_ops::lookup(&node.op).is_some());
    let called = attrs.flat_map(|attr| match &attr.value {
        Some(Value::Func(function)) => std::slice::from_ref(&**function),
        Some(Value::List(list)) => &list.func[..],
        _ => &[],
    });
    called.map(|function| function.name.as_str()).chain([node.op.as_str()])
}

impl Inlining {
    /// The nodes of a function and of all that it calls. Recursion, which is refused when it
    /// happens, counts nothing.
    fn size(&mut self, library: &Library, name: &str, depth: usize) -> usize {
        let nodes = library.nodes_of(name);
        if nodes.is_empty() || depth > MAX_CALL_DEPTH {
            return 0;
        }
        if let Some(&size) = self.sizes.get(name) {
            return size;
        }
        self.sizes.insert(name.to_owned(), 0);
        let sizes = nodes.iter().flat_map(callees).map(|name| self.size(library, name, depth + 1));
        let size = sizes.fold(nodes.len(), usize::saturating_add);
        self.sizes.insert(name.to_owned(), size);
        size
    }

    /// Counts one call of `name`, and fails at once if the calls within it would be too many.
    pub fn admit(&mut self, name: &str, body: &Graph, prefix: &str, depth: usize) -> Result<()> {
        ensure!(depth <= MAX_CALL_DEPTH, "calls are nested past the limit of {MAX_CALL_DEPTH}");
        let foreseen = self.size(&body.library, name, depth).saturating_add(self.spent);
        let size = body.nodes().len().max(body.output_count());
        self.spent += size * (1 + prefix.len() / PREFIX_BYTES);
        check_node_count(foreseen.max(self.spent))
    }
}
