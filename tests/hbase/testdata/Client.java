import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.zip.CRC32;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.RegionLocator;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.quotas.QuotaSettingsFactory;
import org.apache.hadoop.hbase.quotas.SpaceViolationPolicy;
import org.apache.hadoop.hbase.quotas.ThrottleType;
import org.apache.hadoop.hbase.security.access.Permission;
import org.apache.hadoop.hbase.security.access.UserPermission;
import org.apache.hadoop.hbase.util.Bytes;

/** What tests do through HBase's official client. A command's first argument is a table. */
final class Client {
  private static final HexFormat HEX = HexFormat.of();

  private final Connection connection;
  private final Admin admin;

  Client(Connection connection) throws IOException {
    this.connection = connection;
    this.admin = connection.getAdmin();
  }

  String run(String command, List<String> args) throws Exception {
    switch (command) {
      case "printDoubles":
        return args.stream().map(bits -> Double.toString(Bytes.toDouble(HEX.parseHex(bits)))).collect(Collectors.joining("\n"));
      case "printFloats":
        return args.stream().map(bits -> Float.toString(Bytes.toFloat(HEX.parseHex(bits)))).collect(Collectors.joining("\n"));
      default:
        return run(command, TableName.valueOf(args.get(0)), args.subList(1, args.size()));
    }
  }

  private String run(String command, TableName table, List<String> args) throws Exception {
    switch (command) {
      case "scan":
        return scan(table, false);
      case "scanRaw":
        return scan(table, true);
      case "digest":
        return digest(table);
      case "read":
        return read(table, args.get(0), args.subList(1, args.size()));
      case "families":
        return admin.getDescriptor(table).getColumnFamilyNames().stream().map(Bytes::toString).collect(Collectors.joining("\n"));
      case "regions":
        return Integer.toString(admin.getRegions(table).size());
      case "create": // family, versions, split keys
        var family = ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(args.get(0))).setMaxVersions(Integer.parseInt(args.get(1)));
        var descriptor = TableDescriptorBuilder.newBuilder(table).setColumnFamily(family.build()).build();
        byte[][] splits = args.stream().skip(2).map(Bytes::toBytes).toArray(byte[][]::new);
        admin.createTableAsync(descriptor, splits.length == 0 ? null : splits).get();
        return "";
      case "disable":
        admin.disableTable(table);
        return "";
      case "enable":
        admin.enableTable(table);
        return "";
      case "drop":
        admin.disableTable(table);
        admin.deleteTable(table);
        return "";
      case "addFamily":
        admin.addColumnFamily(table, ColumnFamilyDescriptorBuilder.of(args.get(0)));
        return "";
      case "truncate":
        admin.disableTable(table);
        admin.truncateTable(table, true);
        return "";
      case "veto": // every put from now on
        admin.modifyTable(TableDescriptorBuilder.newBuilder(admin.getDescriptor(table)).setCoprocessor(Cluster.Vetoer.class.getName()).build());
        return "";
      case "throttle": // changes a second
        admin.setQuota(QuotaSettingsFactory.throttleTable(table, ThrottleType.WRITE_NUMBER, Long.parseLong(args.get(0)), TimeUnit.SECONDS));
        return "";
      case "limitSpace": // bytes
        admin.setQuota(QuotaSettingsFactory.limitTableSpace(table, Long.parseLong(args.get(0)), SpaceViolationPolicy.NO_WRITES));
        return "";
      case "flush":
        admin.flush(table);
        return "";
      case "compact":
        admin.majorCompact(table);
        return "";
      case "split":
        byte[] key = Bytes.toBytes(args.get(0));
        admin.splitRegionAsync(locate(table, key).getRegion().getRegionName(), key).get();
        until(() -> Bytes.equals(locate(table, key).getRegion().getStartKey(), key));
        return "";
      case "move":
        move(table, Bytes.toBytes(args.get(0)));
        return "";
      case "grantFamily": // user, family
        Permission onFamily = Permission.newBuilder(table).withFamily(Bytes.toBytes(args.get(1))).withActions(Permission.Action.WRITE).build();
        admin.grant(new UserPermission(args.get(0), onFamily), true);
        until(() -> admin.hasUserPermissions(args.get(0), List.of(onFamily)).get(0));
        return "";
      case "grant": // user, actions; the table hbase:acl stands for all
        until(() -> admin.tableExists(TableName.valueOf("hbase:acl")) && admin.isTableAvailable(TableName.valueOf("hbase:acl")));
        Permission.Builder scope = table.isSystemTable() ? Permission.newBuilder() : Permission.newBuilder(table);
        admin.grant(new UserPermission(args.get(0), scope.withActionCodes(Bytes.toBytes(args.get(1))).build()), true);
        var granted = List.of(scope.build());
        until(() -> admin.hasUserPermissions(args.get(0), granted).get(0));
        return "";
      default:
        throw new IllegalArgumentException("no command " + command);
    }
  }

  /** A line for each cell: row, qualifier and value in hex, and its type. Raw includes delete markers and what they hide. */
  private String scan(TableName name, boolean raw) throws IOException {
    StringBuilder lines = new StringBuilder();
    try (Table table = connection.getTable(name); ResultScanner rows = table.getScanner(new Scan().setRaw(raw))) {
      for (Result row : rows) {
        for (Cell cell : row.rawCells()) {
          lines.append(String.join(",", HEX.formatHex(CellUtil.cloneRow(cell)), HEX.formatHex(CellUtil.cloneQualifier(cell)),
              HEX.formatHex(CellUtil.cloneValue(cell)), cell.getType().name())).append('\n');
        }
      }
    }
    return lines.toString();
  }

  /** The number of rows, and a checksum of their keys, qualifiers and values. */
  private String digest(TableName name) throws IOException {
    CRC32 checksum = new CRC32();
    long count = 0;
    try (Table table = connection.getTable(name); ResultScanner rows = table.getScanner(new Scan())) {
      for (Result row : rows) {
        count++;
        for (Cell cell : row.rawCells()) {
          checksum.update(Bytes.add(CellUtil.cloneRow(cell), CellUtil.cloneQualifier(cell), CellUtil.cloneValue(cell)));
        }
      }
    }
    return count + "\n" + checksum.getValue();
  }

  /** Decodes columns, each given as name:type, with Bytes. */
  private String read(TableName name, String key, List<String> columns) throws IOException {
    try (Table table = connection.getTable(name)) {
      Result row = table.get(new Get(Bytes.toBytes(key)));
      return columns.stream().map(column -> column.split(":"))
          .map(column -> decode(row.getValue(Bytes.toBytes("cdc"), Bytes.toBytes(column[0])), column[1]))
          .collect(Collectors.joining("\n"));
    }
  }

  private static String decode(byte[] value, String type) {
    return switch (type) {
      case "boolean" -> String.valueOf(Bytes.toBoolean(value));
      case "int" -> String.valueOf(Bytes.toInt(value));
      case "long" -> String.valueOf(Bytes.toLong(value));
      case "float" -> String.valueOf(Bytes.toFloat(value));
      case "double" -> String.valueOf(Bytes.toDouble(value));
      case "string" -> Bytes.toString(value);
      default -> Bytes.toHex(value);
    };
  }

  private void move(TableName table, byte[] key) throws Exception {
    HRegionLocation from = locate(table, key);
    ServerName to = admin.getRegionServers().stream().filter(server -> !server.equals(from.getServerName())).findAny().orElseThrow();
    admin.move(from.getRegion().getEncodedNameAsBytes(), to);
    until(() -> to.equals(locate(table, key).getServerName()));
  }

  ServerName serverOf(String table) throws IOException {
    return locate(TableName.valueOf(table), new byte[0]).getServerName();
  }

  private HRegionLocation locate(TableName table, byte[] key) throws IOException {
    try (RegionLocator locator = connection.getRegionLocator(table)) {
      return locator.getRegionLocation(key, true);
    }
  }

  /** The test's own patience bounds the wait. */
  private static void until(Callable<Boolean> done) throws Exception {
    while (!done.call()) {
      Thread.sleep(50);
    }
  }
}
