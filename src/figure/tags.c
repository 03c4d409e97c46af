/* Words beside a layer's last point, on the side where they hide least. */
#include "figure/surface.h"

#include "base/context.h"

/* What each later choice must gain, as a share of the tag's box. It keeps a tag from hopping about
 * as its point moves. */
#define RELUCTANCE 0.02

void frm_draw_tag(frm_surface *surface, const frm_layer *layer) {
    /* The side of the point, across and down, and how far the words slide off centre. */
    static const struct {
        int across, down, slide;
    } sides[] = {{1, 0, 0},   {0, -1, 1}, {0, -1, 0}, {-1, 0, 0},
                 {0, -1, -1}, {0, 1, 1},  {0, 1, 0},  {0, 1, -1}};
    if (!layer->tag || layer->x.count == 0 || layer->y.count != layer->x.count)
        return;
    size_t last = layer->x.count - 1;
    frm_point at = frm_surface_place(surface, layer->x.values[last], layer->y.values[last]);
    if (!frm_place_inside(at))
        return;
    frm_tag_room room = surface->tag_room(surface, at, layer->tag);
    frm_box best = {0};
    double least = INFINITY;
    for (int i = 0; i < FRM_COUNT(sides); i++) {
        frm_box point = room.point, box = {.width = room.width, .height = room.height};
        int middle = point.x + (point.width - box.width) / 2 + sides[i].slide * box.width / 2;
        box.x = sides[i].across > 0   ? point.x + point.width
                : sides[i].across < 0 ? point.x - box.width
                                      : middle;
        box.y = sides[i].down > 0   ? point.y + point.height
                : sides[i].down < 0 ? point.y - box.height
                                    : point.y + (point.height - box.height) / 2;
        bool fits = frm_box_holds(room.area, box.x, box.y) &&
                    frm_box_holds(room.area, box.x + box.width - 1, box.y + box.height - 1);
        double cost = fits ? surface->clutter(surface, box) + RELUCTANCE * i : INFINITY;
        if (cost < least) {
            least = cost;
            best = box;
        }
    }
    if (isfinite(least))
        surface->tag(surface, best, layer);
}
