//! What is known of a tensor before a run.

use std::sync::Arc;

use tinytf_tensor::{DType, MAX_RANK, PartialShape, Result, Tensor, ensure};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fact {
    pub dtype: DType,
    /// Whether this is a legacy variable's reference, which a consumer reads when it runs.
    pub is_ref: bool,
    pub shape: PartialShape,
    /// The value, if it is a constant and nothing upstream is fed.
    pub value: Option<Tensor>,
    /// The elements of a short integer tensor, of which only some are known.
    pub partial_ints: Option<Vec<Option<i64>>>,
    /// What a resource variable holds, or each element of a tensor list or array.
    pub content: Option<Arc<Fact>>,
}

impl Fact {
    pub fn new(dtype: DType, shape: PartialShape) -> Self {
        Self { dtype, shape, ..Self::default() }
    }

    pub fn of_dtype(dtype: DType) -> Self {
        Self::new(dtype, PartialShape::unknown())
    }

    pub fn constant(value: Tensor) -> Self {
        let fact = Self::new(value.dtype(), PartialShape::known(value.shape()));
        Self { value: Some(value), ..fact }
    }

    /// This fact less all that it says of the value.
    pub fn without_value(&self) -> Self {
        Self { content: self.content.clone(), ..Self::new(self.dtype, self.shape.clone()) }
    }

    /// The elements of a short integer tensor of known size, as far as they are known.
    pub fn ints(&self) -> Option<Vec<Option<i64>>> {
        let count = self.shape.element_count().filter(|&count| count <= 2 * MAX_RANK)?;
        match (&self.value, &self.partial_ints) {
            (Some(value), _) => Some(value.to_ints().ok()?.into_iter().map(Some).collect()),
            (_, Some(ints)) => Some(ints.clone()),
            _ => self.dtype.is_integer().then(|| vec![None; count]),
        }
    }

    /// Records what is known of the elements. The shape must be set first.
    pub fn set_ints(&mut self, ints: Vec<Option<i64>>) {
        if self.shape.element_count() != Some(ints.len()) {
            return;
        }
        match (ints.iter().copied().collect::<Option<Vec<_>>>(), self.shape.to_shape()) {
            (Some(all), Some(shape)) => {
                self.value = Tensor::from_ints(self.dtype, &shape, &all).ok()
            }
            _ => self.partial_ints = ints.iter().any(Option::is_some).then_some(ints),
        }
    }

    /// The shape that this integer vector describes. A size of -1 is unknown, and so is the rank
    /// of the scalar -1.
    pub fn as_shape(&self) -> Result<PartialShape> {
        let shape = &self.shape;
        ensure!(shape.rank().is_none_or(|rank| rank <= 1), "Shape must be rank 1 but is {shape}");
        match self.ints() {
            Some(ints) if shape.rank() == Some(1) => PartialShape::from_signed(
                &ints.iter().map(|size| size.unwrap_or(-1)).collect::<Vec<_>>(),
            ),
            _ => Ok(PartialShape::unknown()),
        }
    }
}
