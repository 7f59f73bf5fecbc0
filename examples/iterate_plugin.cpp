// The nodes' side of iterate.cpp: cleaved --plugin libiterate_plugin.so

#include "item_bias.h"
#include "largest_reachable.h"
