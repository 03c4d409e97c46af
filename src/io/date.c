#include "io/date.h"

#include <time.h>

enum { MINUTE = 60, HOUR = 3600, DAY = 86400 };

typedef struct {
    const char *at, *end;
} cursor;

static bool take(cursor *c, char wanted) {
    bool found = c->at < c->end && *c->at == wanted;
    c->at += found;
    return found;
}

static bool at_digit(const cursor *c) {
    return c->at < c->end && *c->at >= '0' && *c->at <= '9';
}

/* -1 if there are too few digits. */
static int take_number(cursor *c, int fewest, int most) {
    int value = 0, digits = 0;
    for (; digits < most && at_digit(c); digits++)
        value = 10 * value + (*c->at++ - '0');
    return digits >= fewest ? value : -1;
}

static int days_in(int year, int month) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month - 1] + (month == 2 && is_leap);
}

static bool take_day(cursor *c, double *seconds) {
    int year = take_number(c, 4, 4);
    char separator = c->at < c->end && *c->at == '/' ? '/' : '-';
    if (year < 0 || !take(c, separator))
        return false;
    int month = take_number(c, 1, 2);
    int day = 1;
    if (c->at < c->end)
        day = take(c, separator) ? take_number(c, 1, 2) : -1;
    if (month < 1 || month > 12 || day < 1 || day > days_in(year, month))
        return false;
    struct tm midnight = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *seconds = (double)timegm(&midnight);
    return true;
}

static bool take_clock(cursor *c, double *seconds) {
    int hour = take_number(c, 1, 2);
    int minute = take(c, ':') ? take_number(c, 2, 2) : -1;
    int second = take(c, ':') ? take_number(c, 2, 2) : 0;
    if (hour < 0 || minute < 0 || minute > 59 || second < 0 || second > 60)
        return false;
    double fraction = 0, unit = 1;
    if (take(c, '.') || take(c, ','))
        while (at_digit(c)) {
            unit /= 10;
            fraction += unit * take_number(c, 1, 1);
        }
    *seconds = hour * HOUR + minute * MINUTE + second + fraction;
    return hour < 24 || *seconds == DAY;
}

static bool take_zone(cursor *c, double *seconds_ahead) {
    take(c, ' ');
    if (c->at == c->end || take(c, 'Z'))
        return true;
    if (take(c, 'U'))
        return take(c, 'T') && take(c, 'C');
    bool is_behind = take(c, '-');
    if (!is_behind && !take(c, '+'))
        return false;
    int hour = take_number(c, 2, 2);
    int minute = take(c, ':') || at_digit(c) ? take_number(c, 2, 2) : 0;
    *seconds_ahead = (is_behind ? -1 : 1) * (hour * HOUR + minute * MINUTE);
    return hour >= 0 && hour < 24 && minute >= 0 && minute < 60;
}

bool frm_read_date(frm_field text, double *days) {
    cursor c = {text.text, text.text + text.length};
    double midnight = 0, clock = 0, zone = 0;
    if (!take_day(&c, &midnight))
        return false;
    bool has_clock = take(&c, 'T') || take(&c, ' ');
    if (has_clock && !(take_clock(&c, &clock) && take_zone(&c, &zone)))
        return false;
    *days = (midnight + clock - zone) / DAY;
    return c.at == c.end;
}
