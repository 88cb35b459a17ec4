"""What can be said of each model without waiting for Keras to load."""

from dataclasses import dataclass

from edgeleaf_runtime.errors import InputError

CARD = "edgeleaf.json"  # in a .keras file that edgeleaf train wrote
BUILT_IN = "mdcn"  # the one that ships with a trained head
STUDENT = "mobilenetv4small"  # what an export trains when it is given no model
DADENSENET = "a-dadensenet"  # the one that trains by a pipeline of its own
TEACHER = "teacher"  # in place of a paper: a transformer, which stays frozen and does not compile
APACHE, BSD = "Apache-2.0", "BSD-3-Clause"


@dataclass(frozen=True)
class Entry:
    architecture: str
    parameters: int  # without the last layer, or the classifier that A-DADensenet searches for
    weights: str  # a repository on Hugging Face, a function in keras.applications, or nothing
    licence: str  # of the weights
    paper: str = "baseline"
    options: tuple[str, ...] = ()  # the fields of a Variant that it reads


ENTRIES = {
    BUILT_IN: Entry("DenseNet-121", 7_037_504, "timm/densenet121.ra_in1k", APACHE, "MDCN"),
    "densenet201plus": Entry(
        "DenseNet201Plus",
        28_499_265,
        "timm/densenet201.tv_in1k",
        APACHE,
        "DenseNet201Plus",
        ("activation", "only"),
    ),
    "e-densenet201": Entry("E-DenseNet201", 22_870_568, "timm/densenet201.tv_in1k", APACHE, "E-DenseNet201"),
    "plantcity-densenet121": Entry(
        "PlantCity DenseNet-121", 7_041_600, "timm/densenet121.ra_in1k", APACHE, "PlantCity", ("dropout",)
    ),
    "plantcity-cnn": Entry(
        "PlantCity CNN", 455_648, "", "", "PlantCity", ("widths", "units", "dropout", "flatten", "stride")
    ),
    DADENSENET: Entry("A-DADensenet", 15_180_288, "timm/vgg16.tv_in1k", BSD, "A-DADensenet"),
    "densenet121": Entry("DenseNet-121", 7_037_504, "timm/densenet121.tv_in1k", APACHE),
    "densenet169": Entry("DenseNet-169", 12_642_880, "keras.applications.DenseNet169", BSD),
    "densenet201": Entry("DenseNet-201", 18_321_984, "timm/densenet201.tv_in1k", APACHE),
    "dinov2": Entry("DINOv2-Base", 85_706_496, "facebook/dinov2-base", APACHE, TEACHER),
    "dinov2small": Entry("DINOv2-Small", 21_619_584, "facebook/dinov2-small", APACHE, TEACHER),
    "efficientnetlite0": Entry("EfficientNet-Lite0", 3_413_024, "timm/efficientnet_lite0.ra_in1k", APACHE),
    "efficientnetv2s": Entry("EfficientNetV2-S", 20_331_360, "keras.applications.EfficientNetV2S", APACHE),
    "efficientnetv2l": Entry("EfficientNetV2-L", 117_746_848, "keras.applications.EfficientNetV2L", APACHE),
    "inceptionv3": Entry("InceptionV3", 21_802_784, "keras.applications.InceptionV3", APACHE),
    "inceptionresnetv2": Entry(
        "InceptionResNetV2", 54_336_736, "keras.applications.InceptionResNetV2", APACHE
    ),
    "mobilenetv2": Entry("MobileNetV2", 2_257_984, "timm/mobilenetv2_100.ra_in1k", APACHE),
    "mobilenetv3small": Entry("MobileNetV3-Small", 1_529_968, "timm/mobilenetv3_small_100.lamb_in1k", APACHE),
    "mobilenetv4small": Entry(
        "MobileNetV4-Conv-Small", 2_518_112, "timm/mobilenetv4_conv_small.e2400_r224_in1k", APACHE
    ),
    "nasnetlarge": Entry("NASNetLarge", 84_916_818, "keras.applications.NASNetLarge", APACHE),
    "resnet152v2": Entry("ResNet152V2", 58_331_648, "keras.applications.ResNet152V2", APACHE),
    "vgg16": Entry("VGG16", 14_714_688, "timm/vgg16.tv_in1k", BSD),
    "vgg19": Entry("VGG19", 20_024_384, "keras.applications.VGG19", "CC-BY-4.0"),
}
NAMES = tuple(ENTRIES)
TEACHERS = tuple(name for name, entry in ENTRIES.items() if entry.paper == TEACHER)


def entry_named(name: str) -> Entry:
    if name not in ENTRIES:
        raise InputError(f"There is no model named {name!r}. Choose one of {', '.join(NAMES)}.")
    return ENTRIES[name]


def check_student(name: str) -> None:
    if not entry_named(name).weights:
        raise InputError(f"{name} has no pretrained backbone to distil into. Try --student {STUDENT}.")
    if name in TEACHERS:
        raise InputError(f"{name} can only teach, since it does not compile. Try --student {STUDENT}.")
