/* libfrm: tensors, differentiable graphs, training, tables and figures. It never prints or
 * exits, and keeps no state outside a context. */
#ifndef FRM_FRM_H
#define FRM_FRM_H

#include "frm/buffer.h"
#include "frm/context.h"
#include "frm/embed.h"
#include "frm/figure.h"
#include "frm/graph.h"
#include "frm/io.h"
#include "frm/learn.h"
#include "frm/picture.h"
#include "frm/random.h"
#include "frm/stats.h"
#include "frm/table.h"
#include "frm/tensor.h"

#endif
