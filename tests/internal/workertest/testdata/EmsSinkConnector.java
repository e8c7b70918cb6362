package com.celonis.kafka.connect.ems.sink;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/**
 * Has the name and the main keys of Celonis's connector, so that one config runs on Connect and on
 * nekton. It posts each batch as JSON lines before put returns.
 */
public class EmsSinkConnector extends SinkConnector {
  private static final String ENDPOINT = "connect.ems.endpoint";
  private static final String KEY = "connect.ems.authorization.key";
  private static final String TABLE = "connect.ems.target.table";

  private Map<String, String> settings;

  @Override public String version() { return "1"; }
  @Override public void start(Map<String, String> settings) { this.settings = settings; }
  @Override public void stop() {}
  @Override public Class<? extends Task> taskClass() { return Upload.class; }
  @Override public List<Map<String, String>> taskConfigs(int n) { return Collections.nCopies(n, settings); }

  @Override
  public ConfigDef config() {
    return new ConfigDef()
        .define(ENDPOINT, ConfigDef.Type.STRING, ConfigDef.Importance.HIGH, "")
        .define(KEY, ConfigDef.Type.PASSWORD, ConfigDef.Importance.HIGH, "")
        .define(TABLE, ConfigDef.Type.STRING, ConfigDef.Importance.HIGH, "");
  }

  public static class Upload extends SinkTask {
    private static final ObjectMapper JSON = new ObjectMapper();
    private Map<String, String> settings;

    @Override public String version() { return "1"; }
    @Override public void start(Map<String, String> settings) { this.settings = settings; }
    @Override public void stop() {}

    @Override
    public void put(Collection<SinkRecord> records) {
      if (records.isEmpty()) {
        return;
      }
      try {
        URI address = URI.create(settings.get(ENDPOINT) + "?targetName=" + settings.get(TABLE));
        HttpURLConnection request = (HttpURLConnection) address.toURL().openConnection();
        request.setRequestProperty("Content-Type", "application/jsonl");
        request.setRequestProperty("Authorization", settings.get(KEY));
        request.setDoOutput(true);
        try (OutputStream body = request.getOutputStream()) {
          for (SinkRecord record : records) {
            body.write(JSON.writeValueAsBytes(record.value()));
            body.write('\n');
          }
        }
        request.getInputStream().close(); // which throws unless the status is a success
      } catch (IOException e) {
        throw new ConnectException(e);
      }
    }
  }
}
