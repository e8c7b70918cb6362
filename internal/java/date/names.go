package date

// shortName is the length of an abbreviated month or weekday.
const shortName = 3

var (
	eras     = []string{"BC", "AD"}
	halfDays = []string{"AM", "PM"}
	weekdays = []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
	months   = []string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}
)

// zones leaves out names that several countries use, such as IST, since Java's
// pick among them is an accident of its tables.
var zones = []struct {
	short, long string
	minutesEast int
}{
	{"UTC", "Coordinated Universal Time", 0},
	{"GMT", "Greenwich Mean Time", 0},
	{"EST", "Eastern Standard Time", -5 * 60},
	{"EDT", "Eastern Daylight Time", -4 * 60},
	{"CST", "Central Standard Time", -6 * 60},
	{"CDT", "Central Daylight Time", -5 * 60},
	{"MST", "Mountain Standard Time", -7 * 60},
	{"MDT", "Mountain Daylight Time", -6 * 60},
	{"PST", "Pacific Standard Time", -8 * 60},
	{"PDT", "Pacific Daylight Time", -7 * 60},
	{"AKST", "Alaska Standard Time", -9 * 60},
	{"AKDT", "Alaska Daylight Time", -8 * 60},
	{"HST", "Hawaii-Aleutian Standard Time", -10 * 60},
	{"WET", "Western European Standard Time", 0},
	{"WEST", "Western European Summer Time", 60},
	{"BST", "British Summer Time", 60},
	{"CET", "Central European Standard Time", 60},
	{"CEST", "Central European Summer Time", 2 * 60},
	{"EET", "Eastern European Standard Time", 2 * 60},
	{"EEST", "Eastern European Summer Time", 3 * 60},
	{"SAST", "South Africa Standard Time", 2 * 60},
	{"MSK", "Moscow Standard Time", 3 * 60},
	{"SGT", "Singapore Standard Time", 8 * 60},
	{"HKT", "Hong Kong Standard Time", 8 * 60},
	{"JST", "Japan Standard Time", 9 * 60},
	{"KST", "Korean Standard Time", 9 * 60},
	{"AWST", "Australian Western Standard Time", 8 * 60},
	{"ACST", "Australian Central Standard Time", 9*60 + 30},
	{"ACDT", "Australian Central Daylight Time", 10*60 + 30},
	{"AEST", "Australian Eastern Standard Time", 10 * 60},
	{"AEDT", "Australian Eastern Daylight Time", 11 * 60},
	{"NZST", "New Zealand Standard Time", 12 * 60},
	{"NZDT", "New Zealand Daylight Time", 13 * 60},
}
