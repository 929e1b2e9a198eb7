//! What the planner makes of small graphs.

use std::sync::Arc;

use tinytf_compute::Pool;
use tinytf_graph::{Attr, Attrs, Edge, Graph, Node};
use tinytf_ops::variables::Variable;
use tinytf_ops::{Environment, Schema};
use tinytf_planner::plan::{Plan, Source};
use tinytf_planner::{Planner, Request, Settings, lower};
use tinytf_tensor::{Code, DType, PartialShape, Result, Tensor, budget};

const WIDTH: usize = 64;

/// A graph that is fed one matrix, `x`.
struct Program {
    graph: Graph,
    environment: Environment,
    x: Edge,
}

fn matrix(value: f32) -> Tensor {
    Tensor::from_fn(&[WIDTH, WIDTH], |_| value).unwrap()
}

fn matrix_attrs() -> Attrs {
    Attrs::default().with("dtype", DType::F32).with("shape", PartialShape::known(&[WIDTH; 2]))
}

impl Program {
    fn new() -> Self {
        let (graph, environment, x) = Default::default();
        let mut program = Self { graph, environment, x };
        program.x = program.add_with("Placeholder", &[], matrix_attrs());
        program
    }

    fn add_with(&mut self, op: &str, inputs: &[Edge], attrs: Attrs) -> Edge {
        let name = format!("n{}", self.graph.nodes().len()).into();
        let (op, inputs, attrs) = (op.into(), inputs.to_vec(), Arc::new(attrs));
        let node = Node { name, op, inputs, attrs, ..Node::default() };
        Edge::new(self.graph.add(node, &Schema).unwrap(), 0)
    }

    fn add(&mut self, op: &str, inputs: &[Edge]) -> Edge {
        self.add_with(op, inputs, Attrs::default())
    }

    fn constant(&mut self, value: Tensor) -> Edge {
        let attrs = Attrs::default().with("dtype", value.dtype());
        self.add_with("Const", &[], attrs.with("value", Attr::Tensor(value)))
    }

    fn with_scalar(&mut self, op: &str, input: Edge, value: f32) -> Edge {
        let value = self.constant(Tensor::scalar(value));
        self.add(op, &[input, value])
    }

    fn dense(&mut self, input: Edge, weight: f32) -> Edge {
        let weights = self.constant(matrix(weight));
        self.add("MatMul", &[input, weights])
    }

    fn variable(&mut self, name: &str) -> Edge {
        let make = || Variable::new(name, DType::F32);
        self.environment
            .resources
            .get_or_create(&format!(":{name}"), make)
            .assign(matrix(1.0))
            .unwrap();
        self.add_with("VariableV2", &[], matrix_attrs().with("shared_name", name))
    }

    fn plan(&self, fetches: &[Edge], settings: &str) -> Result<Plan> {
        let request =
            Request { feeds: vec![self.x], fetches: fetches.to_vec(), targets: Vec::new() };
        let (environment, settings) = (&self.environment, &Settings::parse(settings)?);
        let planner = Planner { environment, pool: Pool::INLINE, settings, restless: &[] };
        planner.plan(lower(&self.graph, &request, &[], &|_| 0)?)
    }

    fn ops(&self, fetches: &[Edge], settings: &str) -> Vec<&'static str> {
        self.plan(fetches, settings).unwrap().steps.iter().map(|step| step.op).collect()
    }
}

#[test]
fn one_pass_can_be_turned_off() {
    let mut program = Program::new();
    let product = program.dense(program.x, 1.0);
    let scaled = program.with_scalar("Mul", product, 3.0);
    let y = program.add("Relu", &[scaled]);
    assert_eq!(program.ops(&[y], ""), ["_FusedDense"]);
    assert_eq!(program.ops(&[y], "no-linear"), ["MatMul", "_FusedElementwise"]);
    assert_eq!(program.ops(&[y], "off"), ["MatMul", "Mul", "Relu"]);
    assert!(Settings::parse("no-liner").unwrap_err().message().contains("no-linear"));
}

#[test]
fn a_patch_that_runs_out_of_memory_leaves_nothing_behind() {
    let mut program = Program::new();
    let product = program.dense(program.x, 1.0);
    let y = program.with_scalar("Mul", product, 3.0);
    // There is room for the fused node's first bias, and then for its scale, but not for another.
    let plan = |limit| budget::with_limit(Some(limit), || program.plan(&[y], ""));
    let [unfused, scale_left_out] = [100, 600].map(|limit| plan(limit).unwrap());
    assert_eq!(unfused.steps.iter().map(|step| step.op).collect::<Vec<_>>(), ["MatMul", "Mul"]);
    assert_eq!(
        scale_left_out.steps.iter().map(|step| step.op).collect::<Vec<_>>(),
        ["_FusedDense", "Mul"]
    );
    assert_eq!(program.environment.weights.count(), 1, "both have the weights unscaled");
}

#[test]
fn large_offsets_and_extreme_scales_are_not_regrouped() {
    for (weight, op, value) in
        [(1.0, "Sub", 1.7e9), (1e-20, "Mul", 1e-25), (1e20, "RealDiv", 1e-25)]
    {
        let mut program = Program::new();
        let product = program.dense(program.x, weight);
        let y = program.with_scalar(op, product, value);
        assert_eq!(program.ops(&[y], ""), ["_FusedDense", op]);
    }
}

#[test]
fn nodes_and_plans_share_weights_until_the_last_one_goes() {
    let mut program = Program::new();
    let first = program.dense(program.x, 1.0);
    let second = program.dense(first, 1.0);
    let scaled = program.with_scalar("Mul", second, 2.0);
    let plans = [first, second, scaled].map(|fetch| program.plan(&[fetch], "").unwrap());
    assert_eq!(program.environment.weights.count(), 2);
    drop(plans);
    assert_eq!(program.environment.weights.count(), 0);
}

#[test]
fn plans_share_folded_constants_and_count_them() {
    let mut program = Program::new();
    let ones = program.constant(matrix(1.0));
    let folded = program.add("Exp", &[ones]);
    let y = program.add("Mul", &[program.x, folded]);
    let allowance = budget::Allowance::new(Some(100_000), 0);
    let plans = [(); 2].map(|()| allowance.for_setup(|| program.plan(&[y], "")).unwrap());
    let addresses = plans.each_ref().map(|plan| match &plan.steps[0].inputs[1] {
        Source::Constant(value) => value.bytes().as_ptr(),
        other => panic!("{other:?} is not folded"),
    });
    assert_eq!(addresses[0], addresses[1]);
    let refusal = allowance.for_call(|| budget::check(90_000)).unwrap_err();
    assert_eq!(refusal.code(), Code::ResourceExhausted);
}

#[test]
fn only_the_variables_that_a_run_writes_stay_unfolded() {
    let mut program = Program::new();
    let [weights, total, same_total] = ["w", "total", "total"].map(|name| program.variable(name));
    let y = program.add("MatMul", &[program.x, weights]);
    let z = program.add("MatMul", &[program.x, same_total]);
    let update = program.add("AssignAdd", &[total, y]);
    let plan = program.plan(&[update, z], "").unwrap();
    let count = |op| plan.steps.iter().filter(|step| step.op == op).count();
    assert_eq!((plan.folded.len(), count("_FusedDense"), count("MatMul")), (1, 1, 1));
}

#[test]
fn a_node_whose_shape_is_folded_still_runs_if_it_can_fail() {
    let mut program = Program::new();
    let checked = program.add("Cholesky", &[program.x]);
    let negated = program.add("Neg", &[checked]);
    let shape = program.add("Shape", &[negated]);
    assert_eq!(program.ops(&[shape], ""), ["Cholesky"]);
}

#[test]
fn no_graph_can_name_a_fused_node() {
    let mut program = Program::new();
    let (op, inputs) = ("_Activation".into(), vec![program.x]);
    let outputs = vec![tinytf_graph::Fact::of_dtype(DType::F32)];
    let id = program.graph.add(Node { op, inputs, outputs, ..Node::default() }, &Schema).unwrap();
    assert_eq!(
        program.plan(&[Edge::new(id, 0)], "").err().map(|it| it.code()),
        Some(Code::NotFound)
    );
}
