//! A kernel that panics fails its run, and no more.

use std::sync::Arc;

use tinytf_graph::{Attr, Attrs, Edge, Graph, Node};
use tinytf_ops::variables::Variable;
use tinytf_ops::{Environment, Host, Schema};
use tinytf_runtime::{Request, RunControl, Session, SharedGraph, WorkspaceOptions};
use tinytf_tensor::{Code, DType, Result, Status, Tensor};

struct DividesTwelve;

impl Host for DividesTwelve {
    fn call(&self, _: &str, inputs: &[Tensor], _: &[DType]) -> Result<Vec<Tensor>> {
        Ok(vec![Tensor::scalar(12 / inputs[0].item::<i32>()?)])
    }
}

#[test]
fn a_panic_is_an_internal_error_and_the_session_goes_on() {
    let mut graph = Graph::default();
    let mut add = |name: &str, op: &str, inputs: &[Edge], attrs: Attrs| {
        let (inputs, attrs) = (inputs.to_vec(), Arc::new(attrs));
        let node = Node { name: name.into(), op: op.into(), inputs, attrs, ..Node::default() };
        Edge::new(graph.add(node, &Schema).unwrap(), 0)
    };
    let x = add("x", "Placeholder", &[], Attrs::default().with("dtype", DType::I32));
    let types = Attr::List(vec![DType::I32.into()]);
    let y = add("y", "PyFunc", &[x], Attrs::default().with("token", "f").with("Tout", types));
    let environment = Environment { host: Some(Arc::new(DividesTwelve)), ..Environment::default() };
    let options = WorkspaceOptions { environment, ..WorkspaceOptions::default() };
    let session = Session::new(SharedGraph::new(graph), options);
    let request = Request { feeds: vec![x], fetches: vec![y], targets: Vec::new() };
    let function = session.function(&request).unwrap();
    let run = |x: i32| function.call(&mut [Tensor::scalar(x)], RunControl::default());

    let error = run(0).unwrap_err();
    assert_eq!((error.code(), error.node_name()), (Code::Internal, Some("y")));
    assert!(error.message().contains("divide by zero"));
    assert_eq!(run(4).unwrap(), [Tensor::scalar(3)]);
}

#[test]
fn a_variable_whose_update_panicked_holds_no_wrong_value() {
    let variable = Variable::new("v", DType::I32);
    variable.assign(Tensor::scalar(1)).unwrap();
    let update = || variable.update::<()>(DType::I32, |_| panic!("halfway"));
    assert_eq!(Status::catch_panic(update).unwrap_err().code(), Code::Internal);
    assert_eq!(variable.read().unwrap_err().code(), Code::FailedPrecondition);
    variable.assign(Tensor::scalar(2)).unwrap();
    assert_eq!(variable.read().unwrap(), Tensor::scalar(2));
}
