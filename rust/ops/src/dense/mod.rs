//! Matrix products, convolution and pooling.

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[];
