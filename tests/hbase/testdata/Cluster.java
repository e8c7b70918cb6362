import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.LocalHBaseCluster;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.ipc.FifoRpcScheduler;
import org.apache.hadoop.hbase.ipc.NettyRpcServer;
import org.apache.hadoop.hbase.ipc.RpcServer;
import org.apache.hadoop.hbase.util.EnvironmentEdgeManager;
import org.apache.hadoop.hbase.wal.WALEdit;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hbase.thirdparty.io.netty.channel.group.ChannelGroup;
import org.apache.zookeeper.server.NIOServerCnxnFactory;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/**
 * Runs ZooKeeper, a master and two region servers on loopback, until standard input ends.
 * Arguments: a folder for the data, then settings as name=value.
 * A test posts commands, one word a line, to the address that this prints.
 */
public final class Cluster {
  private static final InetSocketAddress ANY_LOOPBACK_PORT = new InetSocketAddress("127.0.0.1", 0);
  private static final Set<String> WRITES = Set.of("Multi", "Mutate");

  private final Configuration conf = HBaseConfiguration.create();
  private final ZooKeeperServer zooKeeperServer;
  private final LocalHBaseCluster servers;
  private final Client client;
  private volatile long skewMillis;

  public static void main(String[] args) throws Exception {
    try {
      Cluster cluster = new Cluster(args[0], List.of(args).subList(1, args.length));
      HttpServer control = HttpServer.create(ANY_LOOPBACK_PORT, 0);
      control.createContext("/", cluster::answer);
      control.setExecutor(Executors.newCachedThreadPool());
      control.start();
      System.out.println("127.0.0.1:" + control.getAddress().getPort() + " is ready");
      System.in.readAllBytes();
    } catch (Throwable failure) {
      failure.printStackTrace();
    }
    Runtime.getRuntime().halt(1);
  }

  private Cluster(String folder, List<String> settings) throws Exception {
    NIOServerCnxnFactory zooKeeper = new NIOServerCnxnFactory();
    zooKeeper.configure(ANY_LOOPBACK_PORT, 0);
    File zooKeeperData = new File(folder, "zookeeper");
    zooKeeperServer = new ZooKeeperServer(zooKeeperData, zooKeeperData, 6000);
    zooKeeper.startup(zooKeeperServer);

    conf.set("hbase.tmp.dir", folder);
    conf.set("hadoop.tmp.dir", folder);
    conf.set("hbase.rootdir", "file://" + folder + "/hbase");
    conf.set("hbase.zookeeper.quorum", "127.0.0.1:" + zooKeeper.getLocalPort());
    for (String role : List.of("master", "regionserver")) {
      conf.set("hbase." + role + ".ipc.address", "127.0.0.1");
      conf.setInt("hbase." + role + ".port", 0);
      conf.setInt("hbase." + role + ".info.port", -1);
    }
    conf.set("hbase.master.hostname", "localhost");
    conf.set("hbase.unsafe.regionserver.hostname", "localhost");
    conf.setBoolean("hbase.unsafe.stream.capability.enforce", false); // the local file system cannot promise a sync
    conf.set("hbase.wal.provider", "filesystem");
    conf.setInt("hbase.master.wait.on.regionservers.mintostart", 2);
    conf.setInt("hbase.master.wait.on.regionservers.timeout", 100);
    conf.setInt("hbase.master.wait.on.regionservers.interval", 100);
    conf.setInt("hbase.procedure.remote.dispatcher.delay.msec", 10);
    conf.setInt("hbase.client.pause", 20);
    conf.setInt("hbase.client.retries.number", 60);
    for (String setting : settings) {
      String[] pair = setting.split("=", 2);
      conf.set(pair[0], pair[1]);
    }
    UserGroupInformation.setConfiguration(conf);

    // Only writes see the skew, so that the servers' own timers stay sane.
    EnvironmentEdgeManager.injectEdge(() -> System.currentTimeMillis() + (skewMillis != 0 && isWriting() ? skewMillis : 0));
    DefaultMetricsSystem.setMiniClusterMode(true); // or the second server's metrics clash with the first's
    servers = new LocalHBaseCluster(conf, 1, 2);
    servers.startup();
    client = new Client(ConnectionFactory.createConnection(conf));
  }

  private static boolean isWriting() {
    return RpcServer.getCurrentCall().map(call -> WRITES.contains(call.getMethod().getName())).orElse(false);
  }

  private void answer(HttpExchange exchange) throws IOException {
    List<String> words = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8).lines().toList();
    int status = 200;
    String text;
    try {
      text = run(words.get(0), words.subList(1, words.size()));
    } catch (Exception failure) {
      status = 500;
      text = failure.toString();
    } catch (Throwable failure) {
      throw new IOException(failure);
    }
    exchange.sendResponseHeaders(status, 0);
    exchange.getResponseBody().write(text.getBytes(StandardCharsets.UTF_8));
    exchange.close();
  }

  private String run(String command, List<String> args) throws Throwable {
    switch (command) {
      case "zookeeper":
        return conf.get("hbase.zookeeper.quorum");
      case "master":
        return servers.getActiveMaster().getServerName().getAddress().toString();
      case "regionServers":
        return servers.getLiveRegionServers().stream()
            .map(thread -> thread.getRegionServer().getServerName().getAddress().toString())
            .collect(Collectors.joining("\n"));
      case "stopServerOf":
        var name = client.serverOf(args.get(0));
        var thread = servers.getLiveRegionServers().stream()
            .filter(candidate -> candidate.getRegionServer().getServerName().equals(name)).findAny().orElseThrow();
        thread.getRegionServer().stop("the test asked");
        thread.join();
        return "";
      case "skew":
        skewMillis = Long.parseLong(args.get(0));
        return "";
      case "kerberosServer":
        return startKerberosServer();
      case "zookeeperWithTLS":
        return startZooKeeperWithTLS();
      case "hangUp":
        hangUp();
        return "";
      default:
        return client.run(command, args);
    }
  }

  /** Opens a second port, with the stores in the system properties zookeeper.ssl.*. */
  private String startZooKeeperWithTLS() throws Exception {
    System.setProperty(ServerCnxnFactory.ZOOKEEPER_SERVER_CNXN_FACTORY, "org.apache.zookeeper.server.NettyServerCnxnFactory");
    ServerCnxnFactory secure = ServerCnxnFactory.createFactory();
    secure.configure(ANY_LOOPBACK_PORT, 0, -1, true);
    secure.startup(zooKeeperServer, false);
    return "127.0.0.1:" + secure.getLocalPort();
  }

  /** Closes the region servers' connections, so that their clients must authenticate again. */
  private void hangUp() throws ReflectiveOperationException {
    var channels = NettyRpcServer.class.getDeclaredField("allChannels");
    channels.setAccessible(true);
    for (var thread : servers.getLiveRegionServers()) {
      for (var channel : (ChannelGroup) channels.get(thread.getRegionServer().getRpcServer())) {
        if (channel.parent() != null) { // which leaves the listener
          channel.close().awaitUninterruptibly();
        }
      }
    }
  }

  /** A coprocessor that refuses every put for good, with an exception of its own. */
  public static final class Vetoer implements RegionCoprocessor, RegionObserver {
    @Override
    public Optional<RegionObserver> getRegionObserver() {
      return Optional.of(this);
    }

    @Override
    public void prePut(ObserverContext<RegionCoprocessorEnvironment> context, Put put, WALEdit edit) throws IOException {
      throw new VetoException();
    }
  }

  static final class VetoException extends DoNotRetryIOException {}

  /** HBase's own RPC server, set to demand Kerberos. It needs no KDC to turn a client away. */
  private String startKerberosServer() throws IOException {
    Configuration secure = HBaseConfiguration.create();
    secure.set("hbase.security.authentication", "kerberos");
    RpcServer server = new NettyRpcServer(null, "secure", List.of(), ANY_LOOPBACK_PORT, secure, new FifoRpcScheduler(secure, 1), false);
    server.start();
    return "127.0.0.1:" + server.getListenerAddress().getPort();
  }
}
