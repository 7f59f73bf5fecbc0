// All that a plugin needs is its tasks: cleaved --plugin libcount_above_plugin.so

#include "count_above.h"
