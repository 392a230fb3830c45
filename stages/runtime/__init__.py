"""What the neural stages share: ONNX graphs, CTranslate2's layers, batches and beam search."""
