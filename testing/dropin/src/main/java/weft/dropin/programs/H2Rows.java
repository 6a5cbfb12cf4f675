package weft.dropin.programs;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;
import org.h2.tools.Server;

/** H2's server, and its driver over JDBC. Both use blocking sockets. */
public final class H2Rows {
    private static final int ROWS = 2000;

    private H2Rows() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            System.setProperty("h2.bindAddress", Programs.HOST.getHostAddress());
            Programs.serve(Server.createTcpServer("-tcpPort", "0", "-ifNotExists")
                    .start()
                    .getPort());
        }
        try (Connection database = DriverManager.getConnection(
                        "jdbc:h2:tcp://" + Programs.HOST.getHostAddress() + ":" + args[0] + "/mem:rows");
                Statement statement = database.createStatement()) {
            statement.execute("create table blobs (id int primary key, content varbinary)");
            try (PreparedStatement insert = database.prepareStatement("insert into blobs values (?, ?)")) {
                for (int id = 0; id < ROWS; id++) {
                    insert.setInt(1, id);
                    insert.setBytes(2, Programs.payload(id));
                    insert.execute();
                }
            }
            int id = 0;
            try (ResultSet rows = statement.executeQuery("select content from blobs order by id")) {
                while (rows.next()) {
                    Programs.expect(Programs.payload(id++), rows.getBytes(1));
                }
            }
            Programs.expect(ROWS, id);
        }
        Programs.succeed();
    }
}
