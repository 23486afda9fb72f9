"""How work is run: compiled kernels, workers and threads. It knows no data and no models."""

from covey.runtime._kernels import REORDER, announcing_compilation, helper, kernel
from covey.runtime._locks import try_lock
from covey.runtime._parallel import forking, map_units
from covey.runtime._threads import noting_warnings, one_thread
from covey.runtime._versions import numerics
from covey.runtime._workers import staggered
