//! What functions capture, share and give up.

use std::sync::Arc;

use tinytf_graph::{Attrs, Edge, Graph, Node};
use tinytf_ops::Schema;
use tinytf_ops::variables::Variable;
use tinytf_runtime::{
    Function, MAX_FUNCTIONS, Request, RunControl, Session, SharedGraph, Workspace, WorkspaceOptions,
};
use tinytf_tensor::{DType, PartialShape, Tensor};

fn add(graph: &mut Graph, op: &str, inputs: &[Edge], attrs: Attrs) -> Edge {
    let name = format!("n{}", graph.nodes().len()).into();
    let node = Node {
        name,
        op: op.into(),
        inputs: inputs.to_vec(),
        attrs: Arc::new(attrs),
        ..Node::default()
    };
    Edge::new(graph.add(node, &Schema).unwrap(), 0)
}

fn placeholder(graph: &mut Graph, dtype: DType, shape: &[usize]) -> Edge {
    let attrs = Attrs::default().with("dtype", dtype).with("shape", PartialShape::known(shape));
    add(graph, "Placeholder", &[], attrs)
}

fn matrix(value: f32) -> Tensor {
    Tensor::from_slice(&[1, 1], &[value]).unwrap()
}

#[test]
fn a_captured_variable_stays_live_and_stale_plans_let_go_of_its_weights() {
    let mut graph = Graph::default();
    let x = placeholder(&mut graph, DType::F32, &[1, 1]);
    let handle = placeholder(&mut graph, DType::Resource, &[]);
    let weights =
        add(&mut graph, "ReadVariableOp", &[handle], Attrs::default().with("dtype", DType::F32));
    let y = add(&mut graph, "MatMul", &[x, weights], Attrs::default());
    let (body, workspace) = (SharedGraph::new(graph), Workspace::new(WorkspaceOptions::default()));
    let variable = Arc::new(Variable::new("w", DType::F32));
    let function_after = |value| {
        variable.assign(matrix(value)).unwrap();
        let request = Request { feeds: vec![x], fetches: vec![y], targets: Vec::new() };
        let captures = vec![(handle, Tensor::resource(variable.clone()))];
        Function::new(&workspace, body.clone(), request, captures).unwrap()
    };
    let functions = [2.0, 3.0, 5.0].map(function_after);
    assert_eq!(workspace.options.environment.weights.count(), 1);
    for function in functions {
        assert_eq!(
            function.call(&mut [matrix(2.0)], RunControl::default()).unwrap(),
            [matrix(10.0)]
        );
    }
}

#[test]
fn a_full_session_evicts_the_function_that_was_called_longest_ago() {
    let mut graph = Graph::default();
    let x = placeholder(&mut graph, DType::F32, &[1, 1]);
    let request = |_| {
        let fetches = vec![add(&mut graph, "Neg", &[x], Attrs::default())];
        Request { feeds: vec![x], fetches, targets: Vec::new() }
    };
    let requests: Vec<_> = (0..=MAX_FUNCTIONS).map(request).collect();
    let session = Session::new(SharedGraph::new(graph), WorkspaceOptions::default());
    let make = |request| Arc::downgrade(&session.function(request).unwrap());
    let functions: Vec<_> = requests[..MAX_FUNCTIONS].iter().map(make).collect();
    functions[0].upgrade().unwrap().call(&mut [matrix(1.0)], RunControl::default()).unwrap();
    make(&requests[MAX_FUNCTIONS]);
    let evicted = (0..MAX_FUNCTIONS).filter(|&index| functions[index].strong_count() == 0);
    assert_eq!(evicted.collect::<Vec<_>>(), [1]);
}
