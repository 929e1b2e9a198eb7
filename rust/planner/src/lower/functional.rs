//! Inlines calls, and turns `If`, `Case` and `While` into switches and frames.
//!
//! One executor and one set of passes then serve TF1 and TF2 graphs, and weights that a loop
//! captures are constants inside it. A body hangs on a pivot: a node that is dead when the body
//! must not run.

use std::sync::Arc;

use tinytf_graph::{Attrs, Body, Edge, FunctionRef, NodeId};
use tinytf_ops::{Effect, Schema, lookup};
use tinytf_tensor::{DType, Result, Tensor, ensure};

use super::{Lowered, Lowering, Scope, Site};
use crate::ir::{FrameId, Node};

/// Where the helper nodes of one functional op go.
#[derive(Clone, Copy)]
struct Place<'a> {
    site: &'a Site<'a>,
    frame: FrameId,
}

impl Place<'_> {
    fn node(&self, role: &str, op: &str, inputs: Vec<Edge>, control: Vec<NodeId>) -> Node {
        let name = format!("{}/{role}", self.site.name).into();
        Node { name, control, frame: self.frame, device: self.site.device, ..Node::new(op, inputs) }
    }
}

/// Whether the body returns its argument number `index` unchanged.
fn is_invariant(body: &Body, index: usize) -> bool {
    let nodes = body.graph.nodes();
    let mut edge = body.results[index];
    while &*nodes[edge.node].op == "Identity" {
        edge = nodes[edge.node].inputs[0];
    }
    edge.node == body.arguments[index]
}

impl Lowering<'_> {
    /// Lowers a call, conditional or loop; `None` for any other node.
    pub(super) fn lower_functional(&mut self, site: &Site) -> Result<Option<Lowered>> {
        let (op, attrs) = (&*site.node.op, &site.node.attrs);
        let place = Place { site, frame: site.frame };
        let (results, done) = match op {
            _ if self.graph.library.contains(op) => {
                self.call(place, &FunctionRef { name: op.to_owned(), attrs: Attrs::clone(attrs) })?
            }
            "PartitionedCall" | "StatefulPartitionedCall" => {
                self.call(place, attrs.function("f")?)?
            }
            "If" | "StatelessIf" => {
                let branches = [attrs.function("else_branch")?, attrs.function("then_branch")?];
                let truth = self.truth(place, site.inputs[0])?;
                self.branch(place, "Switch", truth, &branches)?
            }
            "Case" | "StatelessCase" => {
                self.branch(place, "_SwitchN", site.inputs[0], &attrs.functions("branches")?)?
            }
            "While" | "StatelessWhile" => {
                self.repeat(place, attrs.function("cond")?, attrs.function("body")?)?
            }
            _ => return Ok(None),
        };
        let declared = &site.node.outputs;
        ensure!(results.len() == declared.len(), "the function returns {} tensors", results.len());
        // One node a result, so that unused results are pruned while the effects still happen.
        let outputs = results.iter().zip(declared).map(|(&result, fact)| {
            let node = place.node("result", "Identity", vec![result], vec![done]);
            self.add_value(node.with_attrs(Attrs::default().with("T", fact.dtype)))
        });
        Ok(Some(Lowered { outputs: outputs.collect::<Result<_>>()?, done, frame: site.frame }))
    }

    fn add_value(&mut self, node: Node) -> Result<Edge> {
        Ok(Edge::new(self.ir.add(node)?, 0))
    }

    /// A value that exists once all of `after` have run.
    fn token(&mut self, place: Place, after: Vec<NodeId>) -> Result<Edge> {
        let constant = self.ir.push_constant(place.site.name.clone(), Tensor::scalar(true));
        self.add_value(place.node("token", "Identity", vec![constant], after))
    }

    fn truth(&mut self, place: Place, condition: Edge) -> Result<Edge> {
        let fact = self.ir.fact(condition);
        if fact.dtype == DType::Bool && fact.shape.rank() == Some(0) {
            return Ok(condition);
        }
        self.add_value(place.node("condition", "ToBool", vec![condition], Vec::new()))
    }

    fn body(&mut self, function: &FunctionRef) -> Result<Arc<Body>> {
        match self.bodies.get(&function.name) {
            Some((known, body)) if known == function => Ok(body.clone()),
            _ => {
                let body = Arc::new(self.graph.library.instantiate(function, &Schema)?);
                self.bodies.insert(function.name.clone(), (function.clone(), body.clone()));
                Ok(body)
            }
        }
    }

    /// Inlines one call. Returns its results, and the nodes that must run for their effects.
    fn inline(
        &mut self,
        place: Place,
        function: &FunctionRef,
        arguments: &[Edge],
        pivot: Option<NodeId>,
    ) -> Result<(Vec<Edge>, Vec<NodeId>)> {
        let (body, name) = (self.body(function)?, &function.name);
        let (wanted, count) = (body.arguments.len(), arguments.len());
        ensure!(wanted == count, "function '{name}' takes {wanted} arguments, not {count}");
        let prefix = match place.site.node.op.ends_with("Call") {
            true => format!("{}/", place.site.name),
            false => format!("{}/{name}/", place.site.name),
        };
        let call_depth = place.site.scope.call_depth + 1;
        self.inlining.admit(name, &body.graph, &prefix, call_depth)?;

        let nodes = body.graph.nodes();
        let mut given = rustc_hash::FxHashMap::default();
        for (&parameter, &argument) in body.arguments.iter().zip(arguments) {
            let node = place.node("argument", "Identity", vec![argument], Vec::from_iter(pivot));
            let attrs = Attrs::default().with("T", nodes[parameter].outputs[0].dtype);
            given.insert(Edge::new(parameter, 0), self.add_value(node.with_attrs(attrs))?);
        }
        // Functions from before control results existed rely on every update being run.
        let mutates =
            |&id: &NodeId| lookup(&nodes[id].op).is_some_and(|op| op.effect() == Effect::Mutates);
        let mut effects = body.control_results.clone();
        if effects.is_empty() {
            effects.extend((0..nodes.len()).filter(mutates));
        }
        let scope = Scope {
            prefix,
            frame: place.frame,
            pivot,
            call_depth,
            device: Some(place.site.device),
        };
        let (results, mut effects) =
            self.lower_graph(&body.graph, &given, &body.results, &effects, &scope)?;
        effects.extend(pivot);
        Ok((results, effects))
    }

    fn call(&mut self, place: Place, function: &FunctionRef) -> Result<(Vec<Edge>, NodeId)> {
        let Site { inputs, control, scope, .. } = place.site;
        let mut after: Vec<_> = control.iter().copied().chain(scope.pivot).collect();
        // In a TF1 branch or loop, a call is also dead when an argument is.
        if self.has_switches {
            for &input in inputs {
                after.push(self.ir.add(place.node(
                    "start",
                    "Identity",
                    vec![input],
                    Vec::new(),
                ))?);
            }
        }
        let pivot = self.ir.add(place.node("start", "NoOp", Vec::new(), after))?;
        let (results, effects) = self.inline(place, function, inputs, Some(pivot))?;
        Ok((results, self.ir.add(place.node("done", "NoOp", Vec::new(), effects))?))
    }

    fn branch(
        &mut self,
        place: Place,
        switch: &str,
        selector: Edge,
        branches: &[&FunctionRef],
    ) -> Result<(Vec<Edge>, NodeId)> {
        ensure!(!branches.is_empty(), "there must be at least one branch");
        let switch = place.node("switch", switch, vec![selector; 2], place.site.control.clone());
        let switch = self
            .ir
            .add(switch.with_attrs(Attrs::default().with("num_outs", branches.len() as i64)))?;
        // For each result, and last for the effects, what each branch gives.
        let mut choices = vec![Vec::new(); place.site.node.outputs.len() + 1];
        for (port, function) in branches.iter().enumerate() {
            let pivot = self.ir.add(place.node(
                "pivot",
                "Identity",
                vec![Edge::new(switch, port)],
                Vec::new(),
            ))?;
            let (mut results, effects) =
                self.inline(place, function, &place.site.inputs[1..], Some(pivot))?;
            results.push(self.token(place, effects)?);
            ensure!(
                results.len() == choices.len(),
                "'{}' has the wrong number of results",
                function.name
            );
            choices.iter_mut().zip(results).for_each(|(choice, result)| choice.push(result));
        }
        let merges = choices
            .into_iter()
            .map(|choice| self.add_value(place.node("merge", "Merge", choice, Vec::new())));
        let mut results = merges.collect::<Result<Vec<_>>>()?;
        let done = results.pop().expect("the effects are last").node;
        Ok((results, done))
    }

    fn repeat(
        &mut self,
        outside: Place,
        condition: &FunctionRef,
        step: &FunctionRef,
    ) -> Result<(Vec<Edge>, NodeId)> {
        let site = outside.site;
        let inside = Place { site, frame: self.add_frame(outside.frame)? };
        let (body, count) = (self.body(step)?, site.inputs.len());
        let fits = body.arguments.len() == count && body.results.len() == count;
        ensure!(fits, "the body '{}' must take and return {count} tensors", step.name);

        // One more variable, the last, carries the order of effects from iteration to iteration.
        let mut values = site.inputs.clone();
        let start = site.control.iter().copied().chain(site.scope.pivot).collect();
        values.push(self.token(outside, start)?);
        let varying: Vec<_> =
            (0..=count).filter(|&i| i == count || !is_invariant(&body, i)).collect();
        let mut results = values.clone();

        for &index in &varying {
            let enter =
                inside.node("enter", "Enter", vec![values[index]], vec![results[count].node]);
            let enter =
                self.add_value(enter.with_attrs(Attrs::default().with("frame_name", "")))?;
            values[index] =
                self.add_value(inside.node("merge", "Merge", vec![enter; 2], Vec::new()))?;
            self.forget_shape(values[index].node);
        }
        let merges = values.clone();
        let (verdict, effects) =
            self.inline(inside, condition, &values[..count], Some(values[count].node))?;
        ensure!(verdict.len() == 1, "the condition '{}' must return one tensor", condition.name);
        let verdict = self.truth(inside, verdict[0])?;
        let verdict = self.add_value(inside.node("verdict", "Identity", vec![verdict], effects))?;

        for &index in &varying {
            let switch = self.ir.add(inside.node(
                "switch",
                "Switch",
                vec![merges[index], verdict],
                Vec::new(),
            ))?;
            results[index] = self.add_value(inside.node(
                "exit",
                "Exit",
                vec![Edge::new(switch, 0)],
                Vec::new(),
            ))?;
            values[index] = Edge::new(switch, 1);
        }
        let pivot =
            self.ir.add(inside.node("pivot", "Identity", vec![values[count]], Vec::new()))?;
        let (mut next, effects) = self.inline(inside, step, &values[..count], Some(pivot))?;
        next.push(self.token(inside, effects)?);
        for &index in &varying {
            let attrs = Attrs::default().with("T", self.ir.fact(merges[index]).dtype);
            let node = inside.node("next", "NextIteration", vec![next[index]], Vec::new());
            self.ir[merges[index].node].inputs[1] = self.add_value(node.with_attrs(attrs))?;
        }
        let done = results.pop().expect("the effects are last").node;
        Ok((results, done))
    }
}
