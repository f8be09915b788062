"""PyTorch's own CUDA build on the simulated device.

PyTorch keeps its allocator, streams, events, graphs and autograd, which call the stand-in
libraries. Its operators have no PTX, so each is replaced in the dispatcher by one that the host
computes. Python, C++ extensions and every thread all come through the dispatcher.
"""
