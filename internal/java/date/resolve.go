package date

import (
	"errors"
	"time"
)

type field uint8

const (
	era field = iota
	year
	weekYear
	month
	weekOfYear
	weekOfMonth
	weekdayInMonth
	dayOfYear
	dayOfMonth
	weekday // Sunday is 0 or 7
	halfDay
	hourOfDay     // midnight is 0 or 24
	hourOfHalfDay // 12 is 0
	minute
	second
	nanosecond
	minutesEast
	fieldCount
)

// fields is what a text said.
type fields struct {
	values [fieldCount]int
	has    [fieldCount]bool
}

func (f *fields) set(name field, value int) { f.values[name], f.has[name] = value, true }

func (f *fields) or(name field, fallback int) int {
	if f.has[name] {
		return f.values[name]
	}
	return fallback
}

// resolve fills what the text left out from 1970-01-01T00:00:00Z.
func (f *fields) resolve() (time.Time, error) {
	day, exists := f.day()
	if !exists {
		return time.Time{}, errors.New("there is no such day in the calendar")
	}
	hour := f.or(hourOfDay, f.values[halfDay]*12+f.values[hourOfHalfDay]%12) % 24
	seconds := (hour*60+f.values[minute]-f.values[minutesEast])*60 + f.values[second]
	return day.Add(time.Duration(seconds)*time.Second + time.Duration(f.values[nanosecond])), nil
}

// day uses the most direct of the ways in which a text can name a day.
func (f *fields) day() (day time.Time, exists bool) {
	y, m := f.or(year, f.or(weekYear, 1970)), time.Month(f.or(month, 1))
	if f.or(era, 1) == 0 {
		y = 1 - y
	}
	date := func(m time.Month, day int) time.Time { return time.Date(y, m, day, 0, 0, 0, 0, time.UTC) }
	// Days from the first of a month to the wanted weekday in that same week.
	toWeekday := func(m time.Month) int { return f.values[weekday]%7 - int(date(m, 1).Weekday()) }

	switch {
	case f.has[dayOfMonth]:
		day = date(m, f.values[dayOfMonth])
		return day, day.Month() == m
	case f.has[dayOfYear]:
		day = date(time.January, f.values[dayOfYear])
		return day, day.Year() == y
	case f.has[weekOfYear]:
		y = f.or(weekYear, y)
		day = date(time.January, 1+toWeekday(time.January)+7*(f.values[weekOfYear]-1))
		return day, weekEnd(day).Year() == y
	case f.has[weekOfMonth]:
		day = date(m, 1+toWeekday(m)+7*(f.values[weekOfMonth]-1))
		return day, day.Month() == m || !f.has[weekday] && weekEnd(day).Month() == m
	case f.has[weekdayInMonth], f.has[weekday]:
		day = date(m, 1+(toWeekday(m)+7)%7+7*(f.or(weekdayInMonth, 1)-1))
		return day, day.Month() == m
	default:
		return date(m, 1), true
	}
}
