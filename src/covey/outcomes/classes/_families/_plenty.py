"""The size from which the default model does less work."""

# With more training rows, the blend predicts as well with three inner folds, half the trees and one
# scaling for the SVM. With fewer, each of those savings costs a little accuracy.
PLENTY_OF_ROWS = 500
