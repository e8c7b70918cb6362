package date

import (
	"strconv"
	"time"
)

const nanoDigits = 9

// Append appends t, in UTC, as the pattern prints it.
func (p *Pattern) Append(dst []byte, t time.Time) []byte {
	t = t.UTC()
	for _, e := range p.elements {
		switch {
		case e.letter == 0:
			dst = append(dst, e.literal...)
		case e.letter == 'S' && p.countsMillis:
			dst = appendPadded(dst, t.Nanosecond()/int(time.Millisecond), e.count)
		case e.letter == 'S':
			end := len(dst) + e.count
			dst = appendPadded(dst, t.Nanosecond(), nanoDigits)
			for len(dst) < end {
				dst = append(dst, '0')
			}
			dst = dst[:end]
		case e.isNumber():
			dst = appendPadded(dst, e.number(t), e.count)
		default:
			dst = append(dst, e.name(t)...)
		}
	}
	return dst
}

func (e element) number(t time.Time) int {
	switch e.letter {
	case 'y':
		return e.year(t.Year())
	case 'Y':
		return e.year(weekEnd(t).Year())
	case 'M', 'L':
		return int(t.Month())
	case 'w':
		return (weekEnd(t).YearDay() + 6) / 7
	case 'W':
		return (t.Day()-int(t.Weekday())+5)/7 + 1
	case 'D':
		return t.YearDay()
	case 'd':
		return t.Day()
	case 'F':
		return (t.Day() + 6) / 7
	case 'u':
		return (int(t.Weekday())+6)%7 + 1
	case 'H':
		return t.Hour()
	case 'k':
		return (t.Hour()+23)%24 + 1
	case 'K':
		return t.Hour() % 12
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'm':
		return t.Minute()
	default:
		return t.Second()
	}
}

// year counts within the era, in which year 0 is 1 BC.
func (e element) year(year int) int {
	if year < 1 {
		year = 1 - year
	}
	if e.count == 2 {
		return year % 100
	}
	return year
}

func (e element) name(t time.Time) string {
	switch e.letter {
	case 'G':
		return eras[min(max(t.Year(), 0), 1)]
	case 'a':
		return halfDays[t.Hour()/12]
	case 'M', 'L':
		return e.shortened(months[t.Month()-1])
	case 'E':
		return e.shortened(weekdays[t.Weekday()])
	case 'z':
		if e.count < 4 {
			return "UTC"
		}
		return "Coordinated Universal Time"
	case 'Z':
		return "+0000"
	default:
		return "Z"
	}
}

func (e element) shortened(name string) string {
	if e.count < 4 {
		return name[:shortName]
	}
	return name
}

// weekEnd returns the Saturday that ends t's week. In the US, a week belongs to
// the year of that day.
func weekEnd(t time.Time) time.Time {
	return t.AddDate(0, 0, int(time.Saturday-t.Weekday()))
}

func appendPadded(dst []byte, n, width int) []byte {
	var buffer [20]byte
	digits := strconv.AppendInt(buffer[:0], int64(n), 10)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}
