//! What must hold of the IR after every pass.

use tinytf_graph::{Edge, NodeId};
use tinytf_tensor::{DType, Result, ensure, invalid};

use super::{FrameId, Ir, ROOT_FRAME};

impl Ir {
    /// Returns the dtypes of the fetches, which no pass may change.
    pub(crate) fn verify(&self) -> Result<Vec<DType>> {
        let order = self.try_order();
        for id in order.map_err(|id| invalid!("'{}' depends on itself", self[id].name))? {
            self.verify_node(id)
                .map_err(|error| error.at_node(&self[id].name, self[id].op_name()))?;
        }
        self.fetches.iter().try_for_each(|&edge| self.verify_edge(edge, ROOT_FRAME))?;
        Ok(self.fetches.iter().map(|&edge| self.fact(edge).dtype).collect())
    }

    fn verify_source(&self, source: NodeId, mut frame: FrameId) -> Result<()> {
        while frame != self.value_frame(source) {
            ensure!(frame != ROOT_FRAME, "'{}' is used outside its loop", self[source].name);
            frame = self.frames[frame].parent;
        }
        Ok(())
    }

    fn verify_edge(&self, Edge { node, port }: Edge, frame: FrameId) -> Result<()> {
        ensure!(port < self[node].outputs.len(), "'{}' has no output {port}", self[node].name);
        self.verify_source(node, frame)
    }

    fn verify_node(&self, id: NodeId) -> Result<()> {
        let (node, frame) = (&self[id], self.running_frame(id));
        if node.is("Const") {
            let is_free = frame == ROOT_FRAME && node.control.is_empty();
            ensure!(
                is_free && node.outputs[0].value.is_some(),
                "a constant is bound or has no value"
            );
            return Ok(());
        }
        node.inputs.iter().try_for_each(|&edge| self.verify_edge(edge, frame))?;
        node.control.iter().try_for_each(|&source| self.verify_source(source, frame))?;
        if self.feeds.binary_search(&id).is_err() {
            let (_, inferred) = node.describe(&self.input_facts(node))?;
            ensure!(
                inferred.len() == node.outputs.len(),
                "it should have {} outputs",
                inferred.len()
            );
            for (said, inferred) in node.outputs.iter().zip(&inferred) {
                let agrees = (said.dtype, said.is_ref) == (inferred.dtype, inferred.is_ref);
                ensure!(agrees, "an output is said to be {said:?}, but is {inferred:?}");
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tinytf_graph::Fact;

    use super::*;
    use crate::ir::Node;

    fn complaint(spoil: impl FnOnce(&mut Ir, NodeId)) -> String {
        let mut ir = Ir::new(false);
        let x = ir.add_feed("x", Fact::of_dtype(DType::F32));
        let negated = ir.add(Node::new("Neg", vec![x])).unwrap();
        ir.set_results(vec![Edge::new(negated, 0)], Vec::new());
        assert_eq!(ir.verify(), Ok(vec![DType::F32]));
        spoil(&mut ir, negated);
        ir.verify().unwrap_err().to_string()
    }

    #[test]
    fn each_kind_of_damage_is_found() {
        assert!(complaint(|ir, id| ir[id].control.push(id)).contains("depends on itself"));
        assert!(complaint(|ir, id| ir[id].inputs[0].port = 1).contains("has no output 1"));
        assert!(complaint(|ir, id| ir[id].outputs[0].dtype = DType::I32).contains("is said to be"));
        assert!(complaint(|ir, id| ir[id].frame = ir.add_frame(0)).contains("outside its loop"));
    }
}
