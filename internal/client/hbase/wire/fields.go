package wire

// Fields of RPC.proto.
const (
	ConnectionUser    Field = 1
	ConnectionService Field = 2
	ConnectionCodec   Field = 3
	ConnectionVersion Field = 5

	UserName Field = 1

	RequestCallID    Field = 1
	RequestMethod    Field = 3
	RequestHasParam  Field = 4
	RequestCellBlock Field = 5
	RequestTimeout   Field = 7

	ResponseCallID    Field = 1
	ResponseException Field = 2

	CellBlockLength Field = 1

	ExceptionClass      Field = 1
	ExceptionTrace      Field = 2
	ExceptionDoNotRetry Field = 5
)

// Fields of HBase.proto.
const (
	VersionText     Field = 1
	VersionURL      Field = 2
	VersionRevision Field = 3
	VersionUser     Field = 4
	VersionDate     Field = 5
	VersionChecksum Field = 6
	VersionMajor    Field = 7
	VersionMinor    Field = 8

	TableNamespace Field = 1
	TableQualifier Field = 2

	SchemaTable  Field = 1
	SchemaFamily Field = 3
	FamilyName   Field = 1

	NamespaceName Field = 1

	TableState Field = 1

	TimeRangeTo Field = 2

	RegionID      Field = 1
	RegionTable   Field = 2
	RegionStart   Field = 3
	RegionEnd     Field = 4
	RegionOffline Field = 5
	RegionSplit   Field = 6
	RegionReplica Field = 7

	SpecifierType  Field = 1
	SpecifierValue Field = 2

	ServerHost Field = 1
	ServerPort Field = 2

	LocationRegion Field = 1
	LocationServer Field = 2

	PairName  Field = 1
	PairValue Field = 2
)

// Fields of Client.proto.
const (
	ScanRequestRegion Field = 1
	ScanRequestScan   Field = 2
	ScanRequestRows   Field = 4
	ScanRequestClose  Field = 5

	ScanColumn   Field = 1
	ScanStart    Field = 3
	ScanStop     Field = 4
	ScanReversed Field = 15

	ColumnFamily    Field = 1
	ColumnQualifier Field = 2

	GetRequestRegion Field = 1
	GetRequestGet    Field = 2

	GetRow       Field = 1
	GetColumn    Field = 2
	GetTimeRange Field = 5

	MutationRow       Field = 1
	MutationType      Field = 2
	MutationTimestamp Field = 4
	MutationCellCount Field = 8

	MutateRegion   Field = 1
	MutateMutation Field = 2

	MultiRegionAction  Field = 1
	RegionActionRegion Field = 1
	RegionActionAction Field = 3
	ActionIndex        Field = 1
	ActionMutation     Field = 2

	MultiRegionResult     Field = 1
	RegionResultOutcome   Field = 1
	RegionResultException Field = 2
	OutcomeIndex          Field = 1
	OutcomeResult         Field = 2
	OutcomeException      Field = 3
)

// Fields of Master.proto and ErrorHandling.proto.
const (
	DescribeTable   Field = 1
	DescribedSchema Field = 1

	CreateWhat       Field = 1
	CreatedProcedure Field = 1

	ProcedureID        Field = 1
	ProcedureState     Field = 1
	ProcedureException Field = 5

	ForeignGeneric Field = 2
	GenericClass   Field = 1
	GenericMessage Field = 2
)

// Fields of Quota.proto.
const (
	QuotaTables     Field = 1
	QuotaNamespaces Field = 2

	QuotaOwner    Field = 1
	QuotaSnapshot Field = 2

	SnapshotStatus    Field = 1
	StatusInViolation Field = 2
)

// Fields of Registry.proto and ZooKeeper.proto.
const (
	ActiveMasterServer Field = 1
	MetaLocation       Field = 1
	ZnodeServer        Field = 1
)

// Values of SpecifierType, MutationType, ProcedureState and TableState.
const (
	ByRegionName = 1

	Increment = 1
	Put       = 2
	Delete    = 3

	ProcedureRunning  = 1
	ProcedureFinished = 2

	Disabled  = 1
	Disabling = 2
)

// The services. A connection serves one.
const (
	ClientService   = "ClientService"
	MasterService   = "MasterService"
	RegistryService = "ClientMetaService"
)

// Fixed texts of the protocol.
const (
	// SimplePreamble opens a connection: the magic, the version, and the byte
	// for simple authentication.
	SimplePreamble = "HBas\x00\x50"
	// KerberosPreamble announces a SASL exchange instead.
	KerberosPreamble = "HBas\x00\x51"
	// Codec is the format of Cell.
	Codec = "org.apache.hadoop.hbase.codec.KeyValueCodec"
	// Magic precedes a message that is stored in a cell or a znode.
	Magic = "PBUF"
	// MetaRegion is the one region of the table that lists all others.
	MetaRegion = "hbase:meta,,1"
	// StateFamily and StateQualifier name a table's state, in the row of MetaRegion
	// that has the table's name.
	StateFamily    = "table"
	StateQualifier = "state"
)
