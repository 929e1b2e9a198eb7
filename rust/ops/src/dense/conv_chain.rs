//! Fused convolutions in a row, whose large intermediate images are never held whole.

use smallvec::SmallVec;
use tinytf_compute::conv::{Link, convolve_in_bands, suits_bands};

use super::conv::Conv;
use super::sliding::Image;
use super::{Linear, exhausted};
use crate::prelude::*;

/// Its inputs are an image, each link's filter and bias, and perhaps the last link's residual.
#[derive(Debug)]
pub struct ConvChain(pub Vec<Linear>);

impl ConvChain {
    /// Shows `visit` each link with its inputs, and returns the shape of the last one's output.
    fn walk(
        &self,
        inputs: &[&Fact],
        mut visit: impl FnMut(&Linear, &[&Fact]) -> Result<()>,
    ) -> Result<PartialShape> {
        let mut image = inputs[0].without_value();
        for (index, link) in self.0.iter().enumerate() {
            let own = [&[&image], &inputs[own_inputs(index, self.0.len(), inputs.len())]].concat();
            visit(link, &own)?;
            image.shape = link.shape(&own)?;
        }
        Ok(image.shape)
    }
}

impl Fused for ConvChain {
    fn name(&self) -> &'static str {
        "_ConvChain"
    }

    fn shapes(&self, inputs: &[&Fact]) -> Result<Vec<PartialShape>> {
        Ok(vec![self.walk(inputs, |_, _| Ok(()))?])
    }

    fn build(&self, setup: &Setup) -> KernelResult {
        let mut links = Vec::new();
        self.walk(setup.inputs, |link, inputs| {
            let own = Setup { inputs, ..*setup };
            let geometry = link.geometry.ok_or_else(|| invalid!("a link is no convolution"))?;
            links.push(Conv::new(&own, geometry, link.fusion(&own))?);
            Ok(())
        })?;
        Ok(Box::new(Chain { links }))
    }
}

struct Chain {
    links: Vec<Conv>,
}

/// Where a link's filter, bias and any residual are among all the inputs.
fn own_inputs(link: usize, links: usize, inputs: usize) -> std::ops::Range<usize> {
    1 + 2 * link..if link + 1 == links { inputs } else { 3 + 2 * link }
}

impl Chain {
    /// The inputs of a link as a node of its own.
    fn take_inputs(&self, call: &mut Call, link: usize, input: Tensor) -> SmallVec<[Tensor; 4]> {
        let own = own_inputs(link, self.links.len(), call.inputs.len());
        std::iter::once(input).chain(own.map(|index| call.take(index))).collect()
    }

    /// The links for an input of this shape, if each has its filter prepared.
    fn prepared<'a>(&'a self, input: &[usize], weights: &'a [Tensor]) -> Option<Vec<Link<'a>>> {
        let mut image = self.links[0].image(input).ok()?;
        let link = |(conv, weights): (&'a Conv, &'a [Tensor])| {
            let link = conv.as_link(&image, &weights[1])?;
            image = Image::output_of(&link.conv.window, link.conv.outputs);
            Some(link)
        };
        self.links.iter().zip(weights.chunks(2)).map(link).collect()
    }
}

impl Kernel for Chain {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let (mut value, pool, last) = (call.take(0), call.pool, self.links.len() - 1);
        let weights: SmallVec<[_; 6]> = call.inputs[1..3 + 2 * last].iter().cloned().collect();
        let links = self.prepared(value.shape(), &weights);
        if let Some(links) = links.filter(|links| suits_bands(pool, links)) {
            let mut call = Call { inputs: &mut self.take_inputs(call, last, value), pool };
            let conv = links[last].conv;
            outputs.push(self.links[last].finish(
                &mut call,
                &conv,
                |inputs, epilogue, output| {
                    let mut links = links;
                    links[last].epilogue = *epilogue;
                    convolve_in_bands(pool, &links, inputs[0].values(), output).map_err(exhausted)
                },
            )?);
            return Ok(());
        }
        for (index, link) in self.links.iter().enumerate() {
            link.run(
                &mut Call { inputs: &mut self.take_inputs(call, index, value), pool },
                outputs,
            )?;
            value = outputs.pop().expect("a convolution has an output");
        }
        outputs.push(value);
        Ok(())
    }

    fn has_absorbed(&self, input: usize) -> bool {
        input % 2 == 1 && self.links.get(input / 2).is_some_and(|link| link.has_absorbed(1))
    }

    fn flops(&self, inputs: &[&[usize]], _: &[Tensor]) -> u64 {
        let Ok(mut image) = self.links[0].image(inputs[0]) else { return 0 };
        let link = |(link, weights): (&Conv, &[&[usize]])| {
            let conv = link.convolution(&image, weights[0]).ok()?;
            image = Image::output_of(&conv.window, conv.outputs);
            Some(2 * conv.window.output_pixels() as u64 * conv.filter_len() as u64)
        };
        self.links.iter().zip(inputs[1..].chunks(2)).map_while(link).sum()
    }
}
