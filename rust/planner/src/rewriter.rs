//! What a pass works with.

use std::io::Write;

use tinytf_graph::NodeId;

use crate::Planner;
use crate::ir::{Ir, Node, NodeUses, Patch, Site, find_uses};
use crate::plan::Folded;

pub struct Rewriter<'a> {
    ir: &'a mut Ir,
    pub planner: &'a Planner<'a>,
    /// The name of the current pass.
    pub pass: &'static str,
    /// How often the IR has changed.
    pub changes: usize,
    /// The variables that became constants.
    pub folded: Vec<Folded>,
}

/// The needed nodes and their uses, at the start of a sweep.
pub struct Survey {
    pub order: Vec<NodeId>,
    pub uses: Vec<NodeUses>,
}

impl Survey {
    /// For a sweep that meets consumers before their inputs.
    pub fn reversed(mut self) -> Self {
        self.order.reverse();
        self
    }
}

/// A closed stream must not fail the plan.
pub fn explain(line: std::fmt::Arguments) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

impl<'a> Rewriter<'a> {
    pub fn new(ir: &'a mut Ir, planner: &'a Planner<'a>) -> Self {
        Self { ir, planner, pass: "", changes: 0, folded: Vec::new() }
    }

    pub fn ir(&self) -> &Ir {
        self.ir
    }

    /// For the passes that are no rules: they touch every node, and cannot fail halfway.
    pub fn edit(&mut self) -> &mut Ir {
        self.changes += 1;
        self.ir
    }

    /// `None` unless some node is of `interest`, which costs far less to find out.
    pub fn survey(&self, interest: impl Fn(&Node) -> bool) -> Option<Survey> {
        let order = self.ir.nodes().iter().any(interest).then(|| self.ir.order())?;
        Some(Survey { uses: find_uses(self.ir, &order), order })
    }

    pub fn sweep(
        &mut self,
        survey: &Survey,
        rule: impl for<'s> FnMut(&'s Site<'s>) -> Option<Patch<'s>>,
    ) {
        let (pass, explains) = (self.pass, self.planner.settings.explains);
        let report = |node: &Node, refusal: Option<&str>| {
            self.changes += usize::from(refusal.is_none());
            let (name, op) = (&node.name, node.op_name());
            match refusal {
                _ if !explains => {}
                Some(why) => explain(format_args!("{pass}: refused {op} {name:?}: {why}")),
                None => explain(format_args!("{pass}: rewrote {op} {name:?}")),
            }
        };
        self.ir.rewrite(survey.order.iter().copied(), &survey.uses, rule, report);
    }
}
