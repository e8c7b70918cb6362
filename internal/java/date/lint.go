package date

import "slices"

// Warnings names the letters that are valid but most likely mistaken, as when a
// pattern comes from SQL, JavaScript or java.time.
func (p *Pattern) Warnings() (warnings []string) {
	var fields []byte
	longest := map[byte]int{}
	for _, e := range p.elements {
		if e.letter != 0 {
			fields, longest[e.letter] = append(fields, e.letter), max(longest[e.letter], e.count)
		}
	}
	has := func(letters string) bool {
		return slices.ContainsFunc([]byte(letters), func(letter byte) bool { return longest[letter] > 0 })
	}
	follows := func(earlier string, letter byte) bool {
		for i := 1; i < len(fields); i++ {
			if fields[i] == letter && slices.Contains([]byte(earlier), fields[i-1]) {
				return true
			}
		}
		return false
	}
	const hours = "HkKh"
	for _, mistake := range []struct {
		made bool
		text string
	}{
		{has("Y") && !has("w"), "Y is the week year, which differs from the year around New Year; the year is y"},
		{has("y") && has("w") && !has("YML"), "y is the calendar year, which differs from a week's year around New Year; with w, write Y"},
		{has("D") && has("ML"), "D is the day of the year; the day of the month is d"},
		{longest['u'] > 2, "u is the number of the weekday; the year is y"},
		{follows("yYdD", 'm') && !has("ML") || follows("m", 'd') && !has("ML"), "m is the minute; the month is M"},
		{follows(hours, 'M') && !has("m"), "M is the month; the minute is m"},
		{has("hK") && !has("aHk"), "h and K count 12 hours, and there is no a for AM or PM; the hour of the day is H"},
		{follows("m", 'S') && !has("s"), "S is a fraction of a second; the second is s"},
		{follows("s", 's'), "s is the second; its fraction is S"},
	} {
		if mistake.made {
			warnings = append(warnings, mistake.text)
		}
	}
	return warnings
}
