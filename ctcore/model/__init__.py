"""The network and its loss: tensors in, tensors out."""
