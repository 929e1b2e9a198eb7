"""Keras's layers."""

from tinytf._names import export as _export

_NAMES = """
modules: advanced_activations=keras.layers convolutional=keras.layers core=keras.layers
    embeddings=keras.layers experimental=keras.layers merge=keras.layers noise=keras.layers
    normalization=keras.layers pooling=keras.layers preprocessing=keras.layers
    recurrent=keras.layers wrappers=keras.layers
_keras.configs: deserialize=deserialize_layer serialize=serialize_layer
_keras.input_spec: InputSpec
_keras.inputs: Input InputLayer
_keras.lambdas: Lambda
_keras.layer: Layer
_keras.layers.activation: Activation ELU LeakyReLU PReLU ReLU Softmax ThresholdedReLU
_keras.layers.attention: AdditiveAttention Attention GroupQueryAttention=GroupedQueryAttention
    GroupedQueryAttention MultiHeadAttention
_keras.layers.categorical: CategoryEncoding Discretization HashedCrossing Hashing
_keras.layers.cells: AbstractRNNCell GRUCell LSTMCell SimpleRNNCell StackedRNNCells
_keras.layers.convolution: Conv1D Conv1DTranspose Conv2D Conv2DTranspose Conv3D Conv3DTranspose
    Convolution1D=Conv1D Convolution1DTranspose=Conv1DTranspose Convolution2D=Conv2D
    Convolution2DTranspose=Conv2DTranspose Convolution3D=Conv3D
    Convolution3DTranspose=Conv3DTranspose DepthwiseConv1D DepthwiseConv2D LocallyConnected1D
    LocallyConnected2D SeparableConv1D SeparableConv2D SeparableConvolution1D=SeparableConv1D
    SeparableConvolution2D=SeparableConv2D
_keras.layers.core: Dense EinsumDense Embedding Identity Masking
_keras.layers.images: AugMix CenterCrop CutMix MixUp RandAugment RandomBrightness
    RandomColorDegeneration RandomColorJitter RandomContrast RandomCrop RandomElasticTransform
    RandomErasing RandomFlip RandomGaussianBlur RandomGrayscale RandomHeight RandomHue RandomInvert
    RandomPerspective RandomPosterization RandomRotation RandomSaturation RandomSharpness
    RandomShear RandomTranslation RandomWidth RandomZoom Resizing Solarization
_keras.layers.lookup: IntegerLookup StringLookup TextVectorization
_keras.layers.merging: Add Average Concatenate Dot Maximum Minimum Multiply Subtract add average
    concatenate dot maximum minimum multiply subtract
_keras.layers.normalization: BatchNormalization GroupNormalization LayerNormalization
    RMSNormalization UnitNormalization
_keras.layers.numeric: Normalization Rescaling
_keras.layers.pooling: AdaptiveAveragePooling1D AdaptiveAveragePooling2D AdaptiveAveragePooling3D
    AdaptiveMaxPooling1D AdaptiveMaxPooling2D AdaptiveMaxPooling3D AveragePooling1D AveragePooling2D
    AveragePooling3D AvgPool1D=AveragePooling1D AvgPool2D=AveragePooling2D
    AvgPool3D=AveragePooling3D GlobalAveragePooling1D GlobalAveragePooling2D GlobalAveragePooling3D
    GlobalAvgPool1D=GlobalAveragePooling1D GlobalAvgPool2D=GlobalAveragePooling2D
    GlobalAvgPool3D=GlobalAveragePooling3D GlobalMaxPool1D=GlobalMaxPooling1D
    GlobalMaxPool2D=GlobalMaxPooling2D GlobalMaxPool3D=GlobalMaxPooling3D GlobalMaxPooling1D
    GlobalMaxPooling2D GlobalMaxPooling3D MaxPool1D=MaxPooling1D MaxPool2D=MaxPooling2D
    MaxPool3D=MaxPooling3D MaxPooling1D MaxPooling2D MaxPooling3D
_keras.layers.recurrent: ConvLSTM1D ConvLSTM2D ConvLSTM3D GRU LSTM RNN SimpleRNN
_keras.layers.regularization: ActivityRegularization AlphaDropout Dropout GaussianDropout
    GaussianNoise SpatialDropout1D SpatialDropout2D SpatialDropout3D
_keras.layers.reshaping: Cropping1D Cropping2D Cropping3D Flatten Permute RepeatVector Reshape
    UpSampling1D UpSampling2D UpSampling3D ZeroPadding1D ZeroPadding2D ZeroPadding3D
_keras.layers.wrappers: Bidirectional Pipeline SpectralNormalization TimeDistributed Wrapper
_keras.tfsm_layer: TFSMLayer
"""
_export(globals(), _NAMES)
