"""From a PyTorch module to its result, on the GPU if there is one. Needs torch-mlir."""

import tile_mlir
import torch
from torch import nn
from torch_mlir import fx

model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(288, 10))
images = torch.randn(4, 3, 8, 8)
linalg = fx.export_and_import(model, images, output_type="linalg-on-tensors")

classify = tile_mlir.compile(linalg).function("main")
scores = classify(images.cuda() if torch.cuda.is_available() else images)
torch.testing.assert_close(scores.cpu(), model(images))
print(scores.argmax(1))
