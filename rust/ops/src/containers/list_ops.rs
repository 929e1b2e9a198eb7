//! The ops on a tensor list.

use super::list_shapes as infer;
use super::*;
use crate::array::arguments::*;
use crate::array::stack;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "EmptyTensorList(element_shape: shape_type, max_num_elements: int32) -> handle: variant;
         element_dtype: type; shape_type: index",
        infer::new_list::<0>,
        |setup| typed(setup, empty),
    ),
    Op::new(
        "TensorListReserve(element_shape: shape_type, num_elements: int32) -> handle: variant;
         element_dtype: type; shape_type: index",
        infer::new_list::<0>,
        |setup| typed(setup, reserve),
    ),
    Op::new(
        "TensorListFromTensor(tensor: element_dtype, element_shape: shape_type)
         -> output_handle: variant; shape_type: index",
        infer::from_tensor,
        |setup| typed(setup, from_tensor),
    ),
    Op::new(
        "TensorListScatter(tensor: element_dtype, indices: int32, element_shape: shape_type)
         -> output_handle: variant; shape_type: index",
        infer::new_list::<2>,
        |setup| typed(setup, scatter),
    ),
    Op::new(
        "TensorListScatterV2(tensor: element_dtype, indices: int32, element_shape: shape_type,
         num_elements: int32) -> output_handle: variant; shape_type: index",
        infer::new_list::<2>,
        |setup| typed(setup, scatter),
    ),
    Op::new(
        "TensorListSplit(tensor: element_dtype, element_shape: shape_type, lengths: int64)
         -> output_handle: variant; shape_type: index",
        infer::new_list::<1>,
        |setup| typed(setup, split),
    ),
    Op::new(
        "TensorListSetItem(input_handle: variant, index: int32, item: element_dtype)
         -> output_handle: variant; resize_if_index_out_of_bounds: bool = false",
        infer::with_item,
        set_item,
    ),
    Op::new(
        "TensorListPushBack(input_handle: variant, tensor: element_dtype)
         -> output_handle: variant",
        infer::with_item,
        |_| kernel(push_back),
    ),
    Op::new(
        "TensorListPopBack(input_handle: variant, element_shape: int32)
         -> output_handle: variant, tensor: element_dtype",
        infer::pop_back,
        |setup| typed(setup, pop_back),
    ),
    Op::new(
        "TensorListScatterIntoExistingList(input_handle: variant, tensor: element_dtype,
         indices: int32) -> output_handle: variant",
        infer::same_list,
        |_| kernel(scatter_into),
    ),
    Op::new(
        "TensorListResize(input_handle: variant, size: int32) -> output_handle: variant",
        infer::same_list,
        |_| kernel(resize_list),
    ),
    Op::new(
        "TensorListGetItem(input_handle: variant, index: int32, element_shape: Tshape)
         -> item: element_dtype; Tshape: index = int32",
        infer::item,
        |setup| typed(setup, get_item),
    ),
    Op::new(
        "TensorListStack(input_handle: variant, element_shape: int32) -> tensor: element_dtype;
         num_elements: int = -1",
        infer::stack,
        stack_all,
    ),
    Op::new(
        "TensorListGather(input_handle: variant, indices: int32, element_shape: int32)
         -> values: element_dtype",
        infer::gather,
        |setup| typed(setup, gather),
    ),
    Op::new(
        "TensorListConcat(input_handle: variant) -> tensor: element_dtype, lengths: int64;
         element_shape: shape = ?",
        infer::concat,
        |setup| {
            let hint = setup.attrs.shape("element_shape")?.clone();
            typed(setup, move |call, dtype| concat_all(call, dtype, &hint, &[]))
        },
    ),
    Op::new(
        "TensorListConcatV2(input_handle: variant, element_shape: shape_type, leading_dims: int64)
         -> tensor: element_dtype, lengths: int64; shape_type: index",
        infer::concat,
        |setup| {
            typed(setup, |call, dtype| {
                concat_all(call, dtype, &partial_shape(&call.inputs[1])?, &ints(&call.inputs[2])?)
            })
        },
    ),
    Op::new("TensorListLength(input_handle: variant) -> length: int32", shapes::scalar, |_| {
        kernel(|call| Ok(Tensor::scalar(call.inputs[0].object::<TensorList>()?.items.len() as i32)))
    }),
    Op::new(
        "TensorListElementShape(input_handle: variant) -> element_shape: shape_type;
         shape_type: index",
        infer::shape_of_element,
        shape_of_element,
    ),
];

/// A kernel that is also given the dtype of the elements.
fn typed<O: crate::IntoOutputs>(
    setup: &Setup,
    run: impl Fn(&mut Call, DType) -> Result<O> + Send + Sync + 'static,
) -> KernelResult {
    let dtype = setup.attrs.dtype("element_dtype")?;
    kernel(move |call| run(call, dtype))
}

/// A size of -1 is unknown, and so is the rank of the scalar -1.
fn partial_shape(sizes: &Tensor) -> Result<PartialShape> {
    match (sizes.rank(), &ints(sizes)?[..]) {
        (0, [-1]) => Ok(PartialShape::unknown()),
        (1, sizes) => PartialShape::from_signed(sizes),
        (_, values) => {
            Err(invalid!("element_shape must be a vector or the scalar -1, not {values:?}"))
        }
    }
}

fn empty(call: &mut Call, dtype: DType) -> Result<Tensor> {
    let limit = int_scalar(&call.inputs[1], "max_num_elements")?;
    let mut list = TensorList::new(dtype, partial_shape(&call.inputs[0])?, 0)?;
    list.capacity = usize::try_from(limit).unwrap_or(usize::MAX);
    Ok(Tensor::variant(list))
}

fn reserve(call: &mut Call, dtype: DType) -> Result<Tensor> {
    let len = to_size(int_scalar(&call.inputs[1], "num_elements")?, "num_elements")?;
    TensorList::new(dtype, partial_shape(&call.inputs[0])?, len).map(Tensor::variant)
}

fn from_tensor(call: &mut Call, dtype: DType) -> Result<Tensor> {
    let (value, rows) = (&call.inputs[0], row_count(&call.inputs[0])?);
    let mut list = TensorList::new(dtype, partial_shape(&call.inputs[1])?, rows)?;
    (0..rows).try_for_each(|row| list.set(row, value.row(row)?))?;
    Ok(Tensor::variant(list))
}

fn scatter_rows(list: &mut TensorList, value: &Tensor, indices: &Tensor) -> Result<()> {
    let mut rows = row_indices(indices, value)?.into_iter().enumerate();
    rows.try_for_each(|(row, position)| list.set(position, value.row(row)?))
}

fn scatter(call: &mut Call, dtype: DType) -> Result<Tensor> {
    let len = call.inputs.get(3).map_or(Ok(-1), |len| int_scalar(len, "num_elements"))?;
    ensure!(len >= -1, "num_elements must be at least -1, not {len}");
    let mut list = TensorList::new(dtype, partial_shape(&call.inputs[2])?, len.max(0) as usize)?;
    scatter_rows(&mut list, &call.inputs[0], &call.inputs[1])?;
    let needed = list.items.len();
    ensure!(
        len == -1 || needed == len as usize,
        "index {} is outside a list of {len} elements",
        needed - 1
    );
    Ok(Tensor::variant(list))
}

fn scatter_into(call: &mut Call) -> Result<Tensor> {
    let mut variant = call.take(0);
    scatter_rows(TensorList::of_mut(&mut variant)?, &call.inputs[1], &call.inputs[2])?;
    Ok(variant)
}

fn split(call: &mut Call, dtype: DType) -> Result<Tensor> {
    let mut list = TensorList::new(dtype, partial_shape(&call.inputs[1])?, 0)?;
    let mut groups = split_rows(&call.inputs[0], &call.inputs[2])?.into_iter().enumerate();
    groups.try_for_each(|(position, group)| list.set(position, group))?;
    Ok(Tensor::variant(list))
}

fn set_item(setup: &Setup) -> KernelResult {
    let grows = setup.attrs.bool("resize_if_index_out_of_bounds")?;
    kernel(move |call| {
        let (mut variant, index) = (call.take(0), int_scalar(&call.inputs[1], "index")?);
        let list = TensorList::of_mut(&mut variant)?;
        let position = if grows { to_size(index, "index")? } else { list.position(index)? };
        list.set(position, call.take(2))?;
        Ok(variant)
    })
}

fn push_back(call: &mut Call) -> Result<Tensor> {
    let mut variant = call.take(0);
    let list = TensorList::of_mut(&mut variant)?;
    let len = list.items.len();
    ensure!(len < list.capacity, "the list is full: max_num_elements is {}", list.capacity);
    list.set(len, call.take(1))?;
    Ok(variant)
}

fn pop_back(call: &mut Call, dtype: DType) -> Result<[Tensor; 2]> {
    let mut variant = call.take(0);
    let list = TensorList::of_mut(&mut variant)?;
    list.expect_dtype(dtype)?;
    let item = match list.items.pop().ok_or_else(|| invalid!("cannot pop from an empty list"))? {
        Some(item) => item,
        None => Tensor::zeros(dtype, &list.common_shape(&partial_shape(&call.inputs[1])?, [])?)?,
    };
    Ok([variant, item])
}

fn resize_list(call: &mut Call) -> Result<Tensor> {
    let (mut variant, len) = (call.take(0), to_size(int_scalar(&call.inputs[1], "size")?, "size")?);
    TensorList::of_mut(&mut variant)?.items.resize(len)?;
    Ok(variant)
}

fn get_item(call: &mut Call, dtype: DType) -> Result<Tensor> {
    let list = TensorList::of(&call.inputs[0], dtype)?;
    match &list.items[list.position(int_scalar(&call.inputs[1], "index")?)?] {
        Some(item) => Ok(item.clone()),
        None => Tensor::zeros(
            dtype,
            &list.common_shape(&partial_shape(&call.inputs[2])?, &*list.items)?,
        ),
    }
}

fn stack_items(
    list: &TensorList,
    items: &[Option<Tensor>],
    hint: &Tensor,
    pool: Pool,
) -> Result<Tensor> {
    let shape = list.common_shape(&partial_shape(hint)?, items)?;
    if items.is_empty() {
        return Tensor::zeros(list.dtype, &joined(&[&[0], &shape]));
    }
    let zeros = items.contains(&None).then(|| Tensor::zeros(list.dtype, &shape)).transpose()?;
    let elements: Vec<_> =
        items.iter().filter_map(|item| item.as_ref().or(zeros.as_ref())).cloned().collect();
    let first = elements[0].shape();
    ensure!(first == &shape[..], "the elements have shape {first:?}, not {shape:?}");
    stack(&elements, 0, pool)
}

fn stack_all(setup: &Setup) -> KernelResult {
    let expected = setup.attrs.int("num_elements")?;
    typed(setup, move |call, dtype| {
        let list = TensorList::of(&call.inputs[0], dtype)?;
        let len = list.items.len();
        ensure!(
            expected == -1 || expected == len as i64,
            "the list has {len} elements, not {expected}"
        );
        stack_items(list, &list.items, &call.inputs[1], call.pool)
    })
}

fn gather(call: &mut Call, dtype: DType) -> Result<Tensor> {
    let list = TensorList::of(&call.inputs[0], dtype)?;
    let positions = positions(&call.inputs[1], list.items.len(), "indices")?;
    let items: Vec<_> = positions.iter().map(|&position| list.items[position].clone()).collect();
    stack_items(list, &items, &call.inputs[2], call.pool)
}

/// `leading` gives the rows of the elements that were never set.
fn concat_all(
    call: &Call,
    dtype: DType,
    hint: &PartialShape,
    leading: &[i64],
) -> Result<[Tensor; 2]> {
    let list = TensorList::of(&call.inputs[0], dtype)?;
    let declared = list.element_shape.merge(hint)?;
    let mut row = declared.skip(1)?;
    let mut set = list.items.iter().flatten().map(|item| PartialShape::known(item.shape()));
    let first = set.next().unwrap_or_default();
    row = row.merge(&first.skip(1)?)?;
    let unknown =
        || invalid!("a list with no element set needs a fully defined row shape, not {row}");
    if list.items.is_empty() {
        return Ok([no_rows(dtype, &row).ok_or_else(unknown)??, Tensor::zeros(DType::I64, &[0])?]);
    }
    let row = row.to_shape().ok_or_else(unknown)?;
    let shared_rows = set.fold(first, |relaxed, shape| relaxed.relax(&shape)).dim(0);
    let element = |(position, item): (usize, &Option<Tensor>)| {
        if let Some(item) = item {
            return Ok(item.clone());
        }
        let given = leading.get(position).and_then(|&rows| usize::try_from(rows).ok());
        let rows = declared.dim(0).or(given).or(shared_rows);
        let rows = rows.ok_or_else(|| {
            invalid!("element {position} was never set, and its length is unknown")
        })?;
        Tensor::zeros(dtype, &joined(&[&[rows], &row]))
    };
    concat_rows(&list.items.iter().enumerate().map(element).collect::<Result<Vec<_>>>()?, call.pool)
}

fn shape_of_element(setup: &Setup) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| match call.inputs[0].object::<TensorList>()?.element_shape.dims() {
        None => Tensor::from_ints(dtype, &[], &[-1]),
        Some(dims) => {
            let sizes: Ints = dims.iter().map(|dim| dim.map_or(-1, |size| size as i64)).collect();
            Tensor::from_ints(dtype, &[sizes.len()], &sizes)
        }
    })
}
