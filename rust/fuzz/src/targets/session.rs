//! Importing, planning and running a graph, which may touch no file.

use std::time::Duration;

use tinytf_formats::proto::GraphDef;
use tinytf_graph::{Edge, Graph, ImportOptions};
use tinytf_ops::Schema;
use tinytf_runtime::{Request, RunControl, Session, Settings, SharedGraph, WorkspaceOptions};
use tinytf_tensor::{Code, Result, Shape, Tensor, invalid};

use crate::generate::FEED;

/// Stops an endless loop at the executor's first look at the clock.
pub fn briefly() -> RunControl<'static> {
    RunControl { timeout: Some(Duration::ZERO), ..RunControl::default() }
}

/// The value that a placeholder carries, or else zeros of its shape.
pub fn feed(graph: &Graph, edge: Edge) -> Result<Tensor> {
    graph.node(edge.node)?.attrs.tensor(FEED).or_else(|_| {
        let fact = graph.fact(edge)?;
        let dims = fact.shape.dims().unwrap_or_default().iter();
        Tensor::zeros(fact.dtype, &dims.map(|dim| dim.unwrap_or(2)).collect::<Shape>())
    })
}

/// Runs the last node. Passes rely on inferred facts, so if `is_honest`, which says that the graph
/// declares no false shape, results must agree with theirs.
pub fn run_last(def: GraphDef, optimize: bool, is_honest: bool) -> Result<()> {
    let mut graph = Graph::default();
    let ids = graph.import(def, &ImportOptions::default(), &Schema)?;
    let last = *ids.last().ok_or_else(|| invalid!("the graph is empty"))?;
    let is_fed = |&id: &usize| id != last && &*graph.nodes()[id].op == "Placeholder";
    let node = graph.node(last)?.clone();
    // Fetching a reference reads it, which a table's or an unset variable's does not allow.
    let is_source_of_state = node.inputs.is_empty() && node.outputs.iter().any(|fact| fact.is_ref);
    let ports = if is_source_of_state { 0 } else { node.outputs.len() };
    let request = Request {
        feeds: ids.iter().copied().filter(is_fed).map(|id| Edge::new(id, 0)).collect(),
        fetches: (0..ports).map(|port| Edge::new(last, port)).collect(),
        targets: vec![last],
    };
    let mut feeds =
        request.feeds.iter().map(|&edge| feed(&graph, edge)).collect::<Result<Vec<_>>>()?;
    let passes = Settings::parse(if optimize { "verify" } else { "off" })?;
    let options = WorkspaceOptions { threads: 1, passes, ..WorkspaceOptions::default() };
    let session = Session::new(SharedGraph::new(graph), options);
    let results = session.function(&request).and_then(|it| it.call(&mut feeds, briefly()));
    let results = results.inspect_err(|error| {
        assert!(error.code() != Code::Internal, "{error}");
    })?;
    for (result, fact) in results.iter().zip(&node.outputs).filter(|_| is_honest) {
        let agrees = result.dtype() == fact.dtype && fact.shape.admits(result.shape());
        assert!(agrees, "{} gave {result:?}, not {} {}", node.op, fact.dtype, fact.shape);
    }
    Ok(())
}
