import com.sun.management.OperatingSystemMXBean;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * The benchmark's Java side, on the client's default settings. Its arguments are the quorum,
 * and then any other settings as name=value.
 * For each line "put|mutator TABLE ROWS" it writes, and prints the wall and CPU nanoseconds.
 * Its records are objects before the clock starts, so it parses nothing.
 */
public final class Writer {
  private static final byte[] FAMILY = Bytes.toBytes("cdc");
  private static final byte[][] COLUMNS =
      Bytes.toByteArrays(new String[] {"EMPNO", "ENAME", "JOB", "MGR", "HIREDATE", "SAL", "COMM", "DEPTNO", "EMP_ADDRESS"});

  private record Employee(long number, String name) {
    Put toPut() {
      byte[][] values = {
        Bytes.toBytes(number), Bytes.toBytes(name), Bytes.toBytes("Software Engineer"), Bytes.toBytes(991L), Bytes.toBytes("03-DEC-2015"),
        Bytes.toBytes(1000 + number % 9000), Bytes.toBytes(1L), Bytes.toBytes(number % 50), Bytes.toBytes("San Jose"),
      };
      Put put = new Put(values[1]);
      for (int i = 0; i < values.length; i++) {
        put.addColumn(FAMILY, COLUMNS[i], values[i]);
      }
      return put;
    }
  }

  public static void main(String[] args) throws IOException {
    Configuration conf = HBaseConfiguration.create();
    conf.set("hbase.zookeeper.quorum", args[0]);
    List.of(args).subList(1, args.length).forEach(setting -> conf.set(setting.split("=", 2)[0], setting.split("=", 2)[1]));
    UserGroupInformation.setConfiguration(conf);
    OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (Connection connection = ConnectionFactory.createConnection(conf)) {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        String[] words = line.split(" ");
        List<Employee> employees = IntStream.range(0, Integer.parseInt(words[2])).mapToObj(n -> new Employee(n, n % 10 + "-employee-" + n)).toList();
        long wall = System.nanoTime();
        long cpu = system.getProcessCpuTime();
        write(connection, words[0], TableName.valueOf(words[1]), employees);
        System.out.println((System.nanoTime() - wall) + " " + (system.getProcessCpuTime() - cpu));
      }
    }
  }

  private static void write(Connection connection, String mode, TableName name, List<Employee> employees) throws IOException {
    if (mode.equals("put")) {
      try (Table table = connection.getTable(name)) {
        for (Employee employee : employees) {
          table.put(employee.toPut());
        }
      }
      return;
    }
    try (BufferedMutator mutator = connection.getBufferedMutator(name)) {
      for (Employee employee : employees) {
        mutator.mutate(employee.toPut());
      }
    }
  }
}
