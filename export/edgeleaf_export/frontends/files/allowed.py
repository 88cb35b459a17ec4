"""All that a Keras or TensorFlow file may name. Each of these only computes, so none needs trusting."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


MODELS = _names("Functional Model Sequential")
LAYERS = _names("""
    InputLayer Identity Conv1D Conv2D Conv2DTranspose DepthwiseConv2D SeparableConv2D Dense EinsumDense
    BatchNormalization BatchNormalizationV1 SyncBatchNormalization LayerNormalization GroupNormalization
    UnitNormalization Activation ReLU LeakyReLU PReLU ELU ThresholdedReLU Softmax
    MaxPooling1D MaxPooling2D AveragePooling1D AveragePooling2D AdaptiveAveragePooling2D AdaptiveMaxPooling2D
    GlobalMaxPooling1D GlobalMaxPooling2D GlobalAveragePooling1D GlobalAveragePooling2D
    Flatten Reshape Permute ZeroPadding2D Cropping2D UpSampling2D
    Add Subtract Multiply Average Maximum Minimum Concatenate Dot MultiHeadAttention Attention
    Dropout SpatialDropout2D AlphaDropout GaussianDropout GaussianNoise ActivityRegularization
    Pipeline Rescaling Normalization Resizing CenterCrop RandomCrop
""")
AUGMENTATIONS = _names("""
    AugMix CutMix MixUp RandAugment RandomBrightness RandomColorDegeneration RandomColorJitter RandomContrast
    RandomElasticTransform RandomErasing RandomFlip RandomGaussianBlur RandomGrayscale RandomHeight RandomHue
    RandomInvert RandomPerspective RandomPosterization RandomRotation RandomSaturation RandomSharpness
    RandomShear RandomTranslation RandomWidth RandomZoom
""")
# keras_model.py supplies these.
CONVNEXT = _names("LayerScale StochasticDepth")
STAND_INS = CONVNEXT | _names("CustomScaleLayer FixedDropout PruneLowMagnitude")
VALUES = _names("__keras_tensor__ __tensor__ __numpy__ __tuple__ __slice__ __ellipsis__ TensorShape")
ACTIVATIONS = _names("""
    linear relu relu6 leaky_relu elu selu celu gelu swish silu hard_swish hard_silu mish sigmoid hard_sigmoid
    log_sigmoid tanh hard_tanh softmax log_softmax softplus softsign exponential ReLU LeakyReLU ELU Softmax
""")

# What `x / 255` and the like become in Keras 3, by the module that holds each.
OPERATIONS = {
    "keras.src.ops.core": _names("Cast StopGradient"),
    "keras.src.ops.numpy": _names("""
        Add Subtract Multiply Divide TrueDivide Negative Maximum Minimum Clip Tanh Sqrt Square Matmul
        Mean Sum Max Amax GetItem Flip Split Stack Concatenate Reshape Transpose Squeeze ExpandDims Pad Repeat
    """),
    "keras.src.ops.nn": _names("""
        Relu Relu6 LeakyRelu Elu Gelu Silu HardSilu Sigmoid HardSigmoid Softplus Softmax LogSoftmax
        MaxPool AveragePool
    """),
}
# And in Keras 2, where a layer names a function of TensorFlow's.
FUNCTION_LAYERS = _names("TFOpLambda SlicingOpLambda")
FUNCTIONS = _names("""
    __operators__.add __operators__.getitem math.add math.subtract math.multiply math.divide math.truediv
    math.negative math.maximum math.minimum math.sigmoid math.tanh math.erf math.softplus math.sqrt
    math.square math.reduce_mean math.reduce_sum math.reduce_max linalg.matmul nn.bias_add nn.relu nn.relu6
    nn.leaky_relu nn.elu nn.gelu nn.silu nn.swish nn.softmax nn.log_softmax cast convert_to_tensor identity
    stop_gradient clip_by_value concat stack unstack split reverse reshape transpose squeeze expand_dims pad
    tile repeat shape image.resize image.convert_image_dtype image.rgb_to_grayscale image.grayscale_to_rgb
""")

GRAPH_OPS = _names("""
    Placeholder PlaceholderWithDefault Const Identity IdentityN NoOp StopGradient Assert Cast
    Conv2D Conv2DBackpropInput DepthwiseConv2dNative SpaceToBatchND BatchToSpaceND MatMul BatchMatMulV2 Einsum
    BiasAdd FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 MaxPool AvgPool Mean Sum Prod Max Min All Any
    Relu Relu6 LeakyRelu Elu Selu Sigmoid Tanh Erf Erfc Softplus Softmax LogSoftmax
    Add AddV2 AddN Sub Mul Div RealDiv DivNoNan FloorDiv FloorMod Neg Abs Maximum Minimum ClipByValue Pow
    Sqrt Rsqrt Square SquaredDifference Reciprocal Exp Log Floor Ceil Round
    Equal NotEqual Less LessEqual Greater GreaterEqual LogicalAnd LogicalOr LogicalNot Select SelectV2
    Shape Size Rank Range Fill ZerosLike OnesLike BroadcastTo EnsureShape Reshape Squeeze ExpandDims Transpose
    Pad PadV2 MirrorPad ConcatV2 Pack Unpack Split SplitV Slice StridedSlice ReverseV2 GatherV2 Tile
    ResizeBilinear ResizeNearestNeighbor ResizeBicubic ResizeArea ScaleAndTranslate
""")
# Only in a SavedModel, where what they call and what they restore from is vetted too.
PROGRAM_OPS = _names("""
    PartitionedCall StatefulPartitionedCall If StatelessIf
    VarHandleOp ReadVariableOp AssignVariableOp VariableV2 Assign RestoreV2
""")
