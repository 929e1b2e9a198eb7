//! From the IR to a plan: builds kernels, numbers slots and finds each one's last use.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tinytf_compute::Pool;
use tinytf_graph::{Edge, NodeId};
use tinytf_ops::{Effect, Environment, Setup, Shared, kernel};
use tinytf_tensor::{Code, Result, Tensor};

use super::edge_map::{EdgeMap, SIGNAL};
use super::schedule::{Schedule, Unit, as_loop, schedule, unit_within};
use super::{Action, Interruption, Plan, Slot, Source, Step, interruption};
use crate::ir::{FrameId, Ir, Node, ROOT_FRAME};
use crate::ir::{NodeUses, find_uses};

/// Smaller constants are not worth sharing between plans.
const SHARED_BYTES: usize = 1 << 12;

/// The last unit of a value's own frame that needs it; `None` if it is fetched.
struct Lifetime {
    slot: Slot,
    last: Option<Unit>,
}

struct Compiler<'a> {
    ir: Ir,
    environment: &'a Environment,
    pool: Pool,
    schedule: Schedule,
    may_be_dead: Vec<bool>,
    lifetimes: EdgeMap<Lifetime>,
    /// The slots whose last use is each unit.
    ending: Vec<SmallVec<[Slot; 2]>>,
    /// How many uses of each constant are still to be compiled.
    pending_uses: FxHashMap<NodeId, usize>,
    /// Nodes whose output is in its slot without a step: feeds, and the heads and exits of loops.
    idle: FxHashSet<NodeId>,
    /// The large constants that only this plan held, as the store has them.
    constants: Vec<Shared<Tensor>>,
}

/// Which nodes can be dead, and so need a signal if anything waits for them.
fn deadness(ir: &Ir, order: &[NodeId]) -> Vec<bool> {
    let mut may_be_dead = vec![false; ir.len()];
    for &id in order {
        let node = &ir[id];
        let is_dead = |edge: &Edge| {
            let source = &ir[edge.node];
            may_be_dead[edge.node] || source.is_switch() || source.is("NextIteration")
        };
        may_be_dead[id] = node.is("Enter")
            || node.inputs.iter().any(is_dead)
            || node.control.iter().any(|&source| may_be_dead[source]);
    }
    may_be_dead
}

pub fn compile(mut ir: Ir, environment: &Environment, pool: Pool) -> Result<Plan> {
    let mut order = ir.order();
    let may_be_dead = deadness(&ir, &order);
    let mut is_needed = vec![false; ir.len()];
    order.iter().for_each(|&id| is_needed[id] = true);
    // Weights that passes replaced are freed before their replacements are packed.
    for id in (0..ir.len()).filter(|&id| !is_needed[id]) {
        ir[id].outputs.iter_mut().for_each(|fact| fact.value = None);
    }
    order.retain(|&id| !ir[id].is("Const"));
    for &id in &order {
        let control = std::mem::take(&mut ir[id].control);
        ir[id].control = control.into_iter().filter(|&id| !ir[id].is("Const")).collect();
    }
    let schedule = schedule(&ir, &order)?;
    let (lifetimes, pending_uses) = (EdgeMap::new(&ir), FxHashMap::default());
    let ending = vec![SmallVec::new(); ir.len() + ir.frames().len()];
    let idle = ir.feeds().iter().copied().collect();
    let mut compiler = Compiler {
        ir,
        environment,
        pool,
        schedule,
        may_be_dead,
        lifetimes,
        ending,
        pending_uses,
        idle,
        constants: Vec::new(),
    };
    compiler.find_lifetimes(&order);

    let steps = compiler.compile_frame(ROOT_FRAME)?;
    for edge in compiler.ir.fetches().to_vec() {
        compiler.share_constant(edge)?;
    }
    let ir = &compiler.ir;
    let fetch = |&edge: &Edge| {
        let source = compiler.source(edge, false);
        (source, Arc::from(format!("{}:{}", ir[edge.node].name, edge.port)))
    };
    Ok(Plan {
        steps,
        slot_count: compiler.lifetimes.len(),
        feeds: ir.feeds().iter().map(|&id| compiler.slot(Edge::new(id, 0))).collect(),
        fetches: ir.fetches().iter().map(fetch).collect(),
        folded: Vec::new(),
        constants: compiler.constants,
    })
}

impl Compiler<'_> {
    /// The signals that a node checks. Other control inputs only order it.
    fn guards(&self, id: NodeId) -> impl Iterator<Item = Edge> {
        let node = &self.ir[id];
        // A pivot is live when its input is, which this node may check anyway.
        let is_implied = |source: &Node| {
            source.is("Identity")
                && source.control.is_empty()
                && node.inputs.contains(&source.inputs[0])
        };
        let checked = node.control.iter().filter(move |&&id| {
            self.may_be_dead[id] && !node.is("Merge") && !is_implied(&self.ir[id])
        });
        checked.map(|&source| Edge::new(source, SIGNAL))
    }

    fn find_lifetimes(&mut self, order: &[NodeId]) {
        let ir = &self.ir;
        let mut positions = vec![0; ir.len() + ir.frames().len()];
        for units in &self.schedule.frames {
            units.iter().enumerate().for_each(|(position, &unit)| positions[unit] = position);
        }
        let uses = order.iter().flat_map(|&id| {
            let edges = ir[id].inputs.iter().copied().chain(self.guards(id));
            edges.map(move |edge| (edge, unit_within(ir, id, ir.value_frame(edge.node))))
        });
        let uses: Vec<_> = uses.chain(ir.fetches().iter().map(|&edge| (edge, None))).collect();
        for (edge, user) in uses {
            if ir[edge.node].is("Const") {
                *self.pending_uses.entry(edge.node).or_default() += 1;
                continue;
            }
            let later =
                |(one, other)| std::cmp::max_by_key(one, other, |&unit: &Unit| positions[unit]);
            match self.lifetimes.get_mut(edge) {
                Some(Lifetime { last, .. }) => *last = last.zip(user).map(later),
                None => {
                    self.lifetimes.insert(edge, Lifetime { slot: self.lifetimes.len(), last: user })
                }
            }
        }
        let uses = find_uses(&self.ir, order);
        self.share_loop_slots(order, &positions, &uses);
        self.share_exit_slots(order, &uses);
        for Lifetime { slot, last } in self.lifetimes.values() {
            if let Some(unit) = last {
                self.ending[*unit].push(*slot);
            }
        }
    }

    /// Keeps a loop variable in one slot all the way round, where its lifetimes allow. Its `Merge`
    /// then has nothing to do, and its `Switch` moves it only to leave.
    fn share_loop_slots(&mut self, order: &[NodeId], positions: &[usize], uses: &[NodeUses]) {
        let ir = &self.ir;
        for &id in order {
            let (head, value) = (&ir[id], Edge::new(id, 0));
            let &[enter, next] = &head.inputs[..] else { continue };
            let is_plain = ir.is_back_edge(id, next.node)
                && ir[enter.node].is("Enter")
                && [enter, next].iter().all(|edge| uses[edge.node].consumers.len() == 1)
                && [enter, next, value].iter().all(|&edge| !ir.fact(edge).is_ref)
                && [1, SIGNAL].iter().all(|&port| self.slot(Edge::new(id, port)).is_none());
            let ends_in_time = |edge: &Edge| {
                let last = self.lifetimes.get(*edge)?.last?;
                (positions[last] <= positions[next.node]).then_some(last)
            };
            let Some(last) = is_plain.then(|| ends_in_time(&value)).flatten() else { continue };
            let switch = ir.nodes().get(last).filter(|node| {
                node.is("Switch")
                    && node.inputs[0] == value
                    && node.inputs[1] != value
                    && !ir.fact(node.inputs[1]).is_ref
            });
            let body =
                switch.map(|_| Edge::new(last, 1)).filter(|edge| ends_in_time(edge).is_some());
            let Some(slot) = self.slot(value) else { continue };
            for edge in [enter, next] {
                self.lifetimes.insert(edge, Lifetime { slot, last: None });
            }
            if let Some(lifetime) = body.and_then(|edge| self.lifetimes.get_mut(edge)) {
                lifetime.slot = slot;
            }
            self.idle.insert(id);
        }
    }

    /// Lets a `Switch` write straight to the slot of its `Exit`, which then has nothing to do.
    fn share_exit_slots(&mut self, order: &[NodeId], uses: &[NodeUses]) {
        for &id in order.iter().filter(|&&id| self.ir[id].is("Exit")) {
            let (exit, value) = (&self.ir[id], Edge::new(id, 0));
            let (source, switch) = (exit.inputs[0], &self.ir[exit.inputs[0].node]);
            let takers =
                uses[source.node].consumers.iter().filter(|&&(_, port)| port == source.port);
            let is_plain = switch.is("Switch")
                && switch.frame == exit.frame
                && takers.count() == 1
                && exit.control.is_empty()
                && !self.ir.fact(source).is_ref
                && self.slot(Edge::new(id, SIGNAL)).is_none();
            if let Some(slot) = self.slot(value).filter(|_| is_plain) {
                self.lifetimes.insert(source, Lifetime { slot, last: None });
                self.idle.insert(id);
            }
        }
    }

    fn slot(&self, edge: Edge) -> Option<Slot> {
        self.lifetimes.get(edge).map(|lifetime| lifetime.slot)
    }

    fn source(&self, edge: Edge, takes_reference: bool) -> Source {
        let fact = self.ir.fact(edge);
        match self.slot(edge) {
            None => Source::Constant(fact.value.clone().expect("only constants have no slot")),
            Some(slot) if fact.is_ref && !takes_reference => Source::Read(slot),
            Some(slot) => Source::Copy(slot),
        }
    }

    fn compile_frame(&mut self, frame: FrameId) -> Result<Vec<Step>> {
        let units = std::mem::take(&mut self.schedule.frames[frame]);
        let mut steps = Vec::with_capacity(units.len());
        for unit in units {
            let ending: FxHashSet<_> = self.ending[unit].iter().copied().collect();
            if let Some(inner) = as_loop(&self.ir, unit) {
                steps.push(Step {
                    action: Action::Loop(self.compile_frame(inner)?),
                    inputs: Box::default(),
                    guards: Box::default(),
                    outputs: Box::default(),
                    signal: None,
                    frees: ending.into_iter().collect(),
                    interruption: Interruption::Stops,
                    calls_host: false,
                    name: "while".into(),
                    op: "While",
                    device: 0,
                });
            } else if !self.idle.contains(&unit) {
                steps.extend(self.compile_node(unit, ending)?);
            }
        }
        interruption::mark(&mut steps);
        Ok(steps)
    }

    fn action(&self, id: NodeId) -> Result<Action> {
        let node = &self.ir[id];
        Ok(match node.kind() {
            "Identity" | "Enter" | "Exit" | "LoopCond" => Action::Forward,
            "NextIteration" => Action::NextIteration,
            "Switch" | "_SwitchN" => Action::Switch,
            "Merge" => Action::Merge,
            _ => {
                let inputs: Vec<_> = node.inputs.iter().map(|&edge| self.ir.fact(edge)).collect();
                let built = node.build(&Setup {
                    name: &node.name,
                    attrs: &node.attrs,
                    inputs: &inputs,
                    outputs: &node.outputs,
                    environment: self.environment,
                    pool: self.pool,
                });
                Action::Kernel(built.or_else(|error| match error.code() {
                    Code::ResourceExhausted => Err(error.at_node(&node.name, node.op_name())),
                    // The node may be on a branch that never runs.
                    _ => kernel(move |_| Err::<(), _>(error.clone())),
                })?)
            }
        })
    }

    /// The step for a node, unless it has nothing to do at run time.
    fn compile_node(&mut self, id: NodeId, mut ending: FxHashSet<Slot>) -> Result<Option<Step>> {
        let node = &self.ir[id];
        let signal = self.slot(Edge::new(id, SIGNAL));
        let is_unused =
            node.is("NoOp") || node.is("Identity") && self.slot(Edge::new(id, 0)).is_none();
        if is_unused && signal.is_none() && ending.is_empty() {
            return Ok(None);
        }
        let action = self.action(id)?;
        for (index, edge) in node.inputs.clone().into_iter().enumerate() {
            if !matches!(&action, Action::Kernel(kernel) if kernel.has_absorbed(index)) {
                self.share_constant(edge)?;
            }
        }
        let node = &self.ir[id];
        let source = |(index, &edge): (usize, &Edge)| match &action {
            Action::Kernel(kernel) if self.slot(edge).is_none() && kernel.has_absorbed(index) => {
                Source::Constant(Tensor::default())
            }
            _ => self.source(edge, node.takes_reference(index)),
        };
        let mut inputs: Box<[_]> = node.inputs.iter().enumerate().map(source).collect();
        // A reference that is also read must stay in its slot until the step is over.
        let is_read = inputs.iter().any(|source| matches!(source, Source::Read(_)));
        for source in inputs.iter_mut().rev().filter(|_| !is_read) {
            if let Source::Copy(slot) = *source
                && ending.remove(&slot)
            {
                *source = Source::Move(slot);
            }
        }
        let step = Step {
            action,
            inputs,
            guards: self.guards(id).filter_map(|signal| self.slot(signal)).collect(),
            outputs: (0..node.outputs.len()).map(|port| self.slot(Edge::new(id, port))).collect(),
            signal,
            frees: ending.into_iter().collect(),
            interruption: Interruption::Stops,
            calls_host: node.effect() == Effect::CallsHost,
            name: node.name.clone(),
            op: node.op_name(),
            device: node.device,
        };
        self.release_constants(id);
        Ok(Some(step))
    }

    /// Trades a large constant that planning made for the store's copy.
    fn share_constant(&mut self, edge: Edge) -> Result<()> {
        let is_own = |value: &&Tensor| {
            value.dtype().is_plain() && value.bytes().len() >= SHARED_BYTES && value.is_unique()
        };
        if let Some(value) = self.ir.constant(edge).filter(is_own) {
            let weights = &self.environment.weights;
            let shared = weights.share([value], (), value.bytes().len(), || Ok(value.clone()))?;
            self.ir[edge.node].outputs[0].value = Some(Tensor::clone(&shared));
            self.constants.push(shared);
        }
        Ok(())
    }

    /// Drops constants that no later step needs, so weights and their packed copies overlap briefly.
    fn release_constants(&mut self, id: NodeId) {
        for edge in self.ir[id].inputs.clone() {
            if let Some(uses) = self.pending_uses.get_mut(&edge.node) {
                *uses -= 1;
                if *uses == 0 {
                    self.ir[edge.node].outputs[0].value = None;
                }
            }
        }
    }
}
