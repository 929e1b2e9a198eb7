"""Functions that build several ops, as expressions whose gradients are checked.

`x` and `y` are [3, 4], `v` is [4], `cube` is [2, 3, 4] and `images` is [2, 4, 4, 3], all float64.
`zero` is four zeros, where formulas in pieces meet. `f` casts to float32.
"""

COMPOSITES = """
nn.moments(cube, [0, 1])
nn.weighted_moments(x, [1], tf.exp(y))
nn.normalize_moments(*nn.sufficient_statistics(x, [0], v))
nn.batch_normalization(x, *nn.moments(x, [0]), v, v, 0.1)
nn.fused_batch_norm(f(images), f(v[:3]), f(v[1:]))[0]
nn.l2_normalize(x, 1)
nn.lrn(f(images), 1)
nn.softmax(cube, 1), nn.log_softmax(cube, 0)
nn.crelu(x) ** 2, nn.swish(x, 1.5), nn.leaky_relu(x, y) ** 2
nn.relu_layer(x, tf.transpose(y), v[:3]) ** 2
nn.softmax_cross_entropy_with_logits_v2(nn.softmax(y), x)
nn.softmax_cross_entropy_with_logits_v2(nn.softmax(y, 0), x, 0)
nn.softmax_cross_entropy_with_logits(labels=np.eye(4)[:3], logits=x)
nn.sparse_softmax_cross_entropy_with_logits(labels=[[0, 1, 3]] * 2, logits=cube)
nn.sigmoid_cross_entropy_with_logits(labels=tf.sigmoid(y), logits=x)
nn.weighted_cross_entropy_with_logits(tf.sigmoid(y), x, v)
nn.log_poisson_loss(tf.exp(y) + 1, x, True)
nn.embedding_lookup([x, y], [0, 3, 3, 5], max_norm=1.5)
nn.embedding_lookup_sparse(x, tf.sparse.from_dense([[1, 2], [0, 1]]), None, combiner="mean") ** 2
nn.embedding_lookup_sparse(x, s := tf.sparse.from_dense([[1, 2], [2, 1]]), s.with_values(v), combiner="sqrtn")
nn.sampled_softmax_loss(x, v[:3], tf.constant([[1]] * 3, "int64"), y, 2, 3, 1, ([0, 2], [[0.5]] * 3, [0.5] * 2))
nn.nce_loss(f(x), f(v[:3]), tf.constant([[1]] * 3, "int64"), f(y), 2, 3, 1, ([0, 2], [[0.5]] * 3, [0.5] * 2))
nn.conv1d(cube, tf.reshape(x, [3, 4, 1]), 1, "SAME")
nn.atrous_conv2d(images, tf.reshape(x, [2, 2, 3, 1]), 2, "SAME")
nn.conv2d_transpose(images, tf.reshape(x, [2, 2, 1, 3]), [2, 8, 8, 1], 2)
nn.separable_conv2d(images, tf.reshape(x, [2, 2, 3, 1]), y[None, None], [1] * 4, "SAME")
nn.pool(images, [2, 2], "AVG", "SAME") ** 2, nn.max_pool(images, 2, 2, "VALID") ** 2
nn.dynamic_rnn(nn.rnn_cell.LSTMCell(2), cube, [3, 2], dtype="float64")
nn.bidirectional_dynamic_rnn(nn.rnn_cell.GRUCell(2), nn.rnn_cell.GRUCell(2), cube, dtype="float64")
nn.static_rnn(nn.rnn_cell.BasicLSTMCell(2), [x, y], dtype="float64")
tf.layers.batch_normalization(x, training=True)
tf.layers.batch_normalization(cube, 1, training=True)
tf.layers.batch_normalization(f(images), training=True, fused=True)
tf.layers.dense(cube, 2, "tanh"), tf.layers.conv2d(images, 2, 2, activation="sigmoid")
__import__("tinytf._contrib.layers", fromlist="_").layer_norm(cube)
tf.math.reduce_variance(x, 1), tf.math.reduce_std(x, 0), tf.reduce_logsumexp(x, 1)
tf.norm(x), tf.norm(x, 3, 1), tf.norm(cube, axis=[1, 2]), tf.global_norm([x, v])
tf.clip_by_norm(x, 1.0, 1), tf.clip_by_global_norm([x, v], 1.0), tf.clip_by_average_norm(f(x), 0.1)
tf.math.log_sigmoid(x), tf.math.lbeta(tf.exp(x)), tf.math.polyval([v, y, v], x)
tf.tensordot(cube, x, 2), tf.einsum("abc,bc,c->a", cube, x, v), tf.linalg.matvec(x, v)
tf.linalg.logdet(tf.matmul(x, x, transpose_b=True) + np.eye(3)), tf.linalg.trace(x) ** 2
tf.linalg.cholesky_solve(tf.cholesky(tf.matmul(x, x, transpose_b=True) + np.eye(3)), y)
tf.sort(x) ** 2, tf.boolean_mask(x, [True, False, True]) ** 2, tf.repeat(v, 2) ** 2
tf.math.unsorted_segment_mean(x, [0, 1, 0], 2) ** 2, tf.math.unsorted_segment_sqrt_n(x, [0, 1, 0], 2)
tf.scan(lambda a, b: tf.sin(a) * b, x), tf.foldl(lambda a, b: a * b, x), tf.foldr(tf.multiply, y)
tf.map_fn(tf.sin, x)
tf.losses.mean_squared_error(y, x), tf.losses.huber_loss(y, x), tf.losses.cosine_distance(y, x, 1)
tf.losses.log_loss(tf.sigmoid(y), tf.sigmoid(x)), tf.losses.mean_pairwise_squared_error(y, x)
tf.losses.softmax_cross_entropy(np.eye(4)[:3], f(x), label_smoothing=0.1)
tf.losses.sigmoid_cross_entropy(np.eye(4)[:3], f(x))
tf.losses.sparse_softmax_cross_entropy([0, 1, 3], f(x))
tf.image.per_image_standardization(images)
tf.image.total_variation(images) ** 2
tf.image.psnr(images[0], images[1], 4.0), tf.image.ssim(images[0], images[1], 4.0, 3)
tf.image.adjust_gamma(f(tf.exp(images)), 0.5), tf.image.rgb_to_grayscale(f(images)) ** 2
tf.image.adjust_contrast(images, 2.0) ** 2, tf.image.resize_images(images, [3, 5]) ** 2
tf.abs(tf.signal.stft(x, 2, 1)), tf.signal.overlap_and_add(cube, 2) ** 2
tf.sparse.softmax(tf.SparseTensor([[1, 1], [0, 1], [1, 0], [0, 0]], v, [2, 2])).values
(tf.SparseTensor([[1, 1], [0, 1], [1, 0], [0, 0]], v, [3, 4]) / tf.exp(x)).values
tf.distributions.Normal(x, tf.exp(y)).log_prob(v), tf.distributions.Categorical(x).entropy()
tf.distributions.Bernoulli(x).log_prob(np.eye(4)[:3]), tf.distributions.Bernoulli(x).entropy()
nn.sigmoid_cross_entropy_with_logits(labels=tf.sigmoid(v), logits=zero)
nn.weighted_cross_entropy_with_logits(tf.sigmoid(v), zero, 3.0)
tf.math.log_sigmoid(zero), nn.softplus(zero), nn.swish(zero), tf.reduce_logsumexp(zero)
nn.moments(zero, [0]), tf.math.reduce_variance(zero), tf.math.cumulative_logsumexp(zero)
zero ** 2, zero ** 3, tf.reduce_prod(zero[:2]), tf.math.cumprod(zero), tf.math.segment_prod(zero, [0, 0, 1, 1])
tf.clip_by_norm(zero, 1.0), tf.distributions.Bernoulli(zero).entropy()
""".strip().splitlines()
