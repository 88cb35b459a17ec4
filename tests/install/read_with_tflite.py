"""MODULE KERNELS MODEL PHOTOS.npy: print each photo's outputs, using nothing of edgeleaf's."""

import importlib
import json
import sys

import numpy as np

module, kernels, model, photos = sys.argv[1:]
tflite = importlib.import_module(f"{module}.interpreter")
interpreter = tflite.Interpreter(model, experimental_op_resolver_type=tflite.OpResolverType[kernels])
interpreter.allocate_tensors()
answers = []
for photo in np.load(photos):
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], photo[None])
    interpreter.invoke()
    outputs = [interpreter.get_tensor(each["index"])[0] for each in interpreter.get_output_details()]
    answers.append(np.concatenate(outputs).tolist())
print(json.dumps(answers))
