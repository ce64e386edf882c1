#include "graphport/passes/cleanup/pure_operators.h"

#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_split.h"

namespace graphport {
namespace {

// The standard domain, less the operators that draw random numbers. Dropout can be one.
constexpr std::string_view kOnnx =
    "Abs Acos Acosh Add AffineGrid And ArgMax ArgMin Asin Asinh Atan Atanh Attention AveragePool "
    "BatchNormalization BitCast BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor "
    "BlackmanWindow Cast CastLike CausalConvWithState Ceil Celu CenterCropPad Clip Col2Im "
    "Compress Concat ConcatFromSequence Constant ConstantOfShape Conv ConvInteger ConvTranspose "
    "Cos Cosh CumProd CumSum DFT DeformConv DepthToSpace DequantizeLinear Det Div "
    "DynamicQuantizeLinear Einsum Elu Equal Erf Exp Expand EyeLike Flatten Floor GRU Gather "
    "GatherElements GatherND Gelu Gemm GlobalAveragePool GlobalLpPool GlobalMaxPool Greater "
    "GreaterOrEqual GridSample GroupNormalization HammingWindow HannWindow HardSigmoid HardSwish "
    "Hardmax Identity If ImageDecoder InstanceNormalization IsInf IsNaN LRN LSTM "
    "LayerNormalization LeakyRelu Less LessOrEqual LinearAttention Log LogSoftmax Loop "
    "LpNormalization LpPool MatMul MatMulInteger Max MaxPool MaxRoiPool MaxUnpool Mean "
    "MeanVarianceNormalization MelWeightMatrix Min Mish Mod Mul Neg NegativeLogLikelihoodLoss "
    "NonMaxSuppression NonZero Not OneHot Optional OptionalGetElement OptionalHasElement Or PRelu "
    "Pad Pow QLinearConv QLinearMatMul QuantizeLinear RMSNormalization RNN Range Reciprocal "
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
    "ReduceSum ReduceSumSquare RegexFullMatch Relu Reshape Resize ReverseSequence RoiAlign "
    "RotaryEmbedding Round STFT Scan Scatter ScatterElements ScatterND Selu SequenceAt "
    "SequenceConstruct SequenceEmpty SequenceErase SequenceInsert SequenceLength SequenceMap "
    "Shape Shrink Sigmoid Sign Sin Sinh Size Slice Softmax SoftmaxCrossEntropyLoss Softplus "
    "Softsign SpaceToDepth Split SplitToSequence Sqrt Squeeze StringConcat StringNormalizer "
    "StringSplit Sub Sum Swish Tan Tanh TensorScatter TfIdfVectorizer ThresholdedRelu Tile TopK "
    "Transpose Trilu Unique Unsqueeze Upsample Where Xor ";

// The common ones. BatchNorm is missing because in training it updates its statistics in place.
constexpr std::string_view kGe =
    "Abs Acos Acosh Add AddN AddV2 Adds ArgMaxD ArgMaxV2 ArgMaxWithValue ArgMin ArgMinWithValue "
    "Asin Asinh Atan Atan2 Atanh AvgPool AvgPool3D AvgPoolV2 Axpy BNInfer BNInference BatchMatMul "
    "BatchMatMulV2 BatchToSpaceND BiasAdd BiasAddGrad Bitcast BitwiseAnd BitwiseOr BitwiseXor "
    "BroadcastGradientArgs BroadcastTo Case Cast Ceil Celu ClipByValue Concat ConcatD ConcatV2 "
    "ConcatV2D Conv2D Conv2DBackpropFilter Conv2DBackpropInput Conv2DTranspose Conv3D Cos Cosh "
    "Cumprod Cumsum DepthToSpace DepthwiseConv2D Div DivNoNan Einsum Elu Equal Erf Exp Expand "
    "ExpandDims Expm1 Fill Flatten FlattenV2 Floor FloorDiv FloorMod For FullyConnection GEMM "
    "Gather GatherElements GatherNd GatherV2 GatherV2D Gelu GeluV2 GlobalAveragePool Greater "
    "GreaterEqual HardSigmoid HardSwish Identity IdentityN If InstanceNorm IsFinite IsInf IsNan "
    "LRN LayerNorm LayerNormV3 LayerNormV4 LeakyRelu Less LessEqual Log Log1p LogSoftmaxV2 "
    "LogicalAnd LogicalNot LogicalOr MatMul MatMulV2 MaxPool MaxPool3D MaxPoolV3 Maximum Minimum "
    "MirrorPad Mish Mod Mul Muls Neg NoOp NonZero NotEqual OneHot OnesLike PRelu Pack Pad PadV2 "
    "PadV3 PartitionedCall Permute Pooling Pow Power Range Rank RealDiv Reciprocal ReduceAll "
    "ReduceAny ReduceMax ReduceMaxD ReduceMean ReduceMeanD ReduceMin ReduceMinD ReduceProd "
    "ReduceProdD ReduceSum ReduceSumD Relu Relu6 ReluGrad Reshape Resize ResizeBilinearV2 "
    "ResizeNearestNeighborV2 ReverseV2 Rint RmsNorm Round Rsqrt Select SelectV2 Selu Shape ShapeN "
    "Sigmoid Sign Sin Sinh Size Slice SliceD SoftmaxV2 Softplus Softsign SpaceToBatchND "
    "SpaceToDepth Split SplitD SplitV SplitVD Sqrt Square SquaredDifference Squeeze SqueezeV2 "
    "SqueezeV3 StatelessCase StatelessIf StatelessWhile StopGradient StridedSlice StridedSliceD "
    "StridedSliceV2 Sub Swish Tan Tanh Tile TileD TopK TopKV2 TransData Transpose TransposeD "
    "Trilu Unpack Unsqueeze UnsqueezeV2 UnsqueezeV3 While ZerosLike _If _While ";

}  // namespace

bool IsPureOperator(const Node& node) {
  using Names = absl::flat_hash_set<std::string_view>;
  static const Names onnx = absl::StrSplit(kOnnx, ' ', absl::SkipEmpty());
  static const Names ge = absl::StrSplit(kGe, ' ', absl::SkipEmpty());
  if (node.family() == Family::kOnnx) return node.dialect.empty() && onnx.contains(node.type);
  return ge.contains(node.type);
}

}  // namespace graphport
