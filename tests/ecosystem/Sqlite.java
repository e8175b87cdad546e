// maven: org.xerial:sqlite-jdbc:3.50.3.0
// flags: --enable-native-access=ALL-UNNAMED
package ecosystem;

import static support.Show.attempt;
import static support.Show.show;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.sqlite.Function;

/** SQLite through JNI: strings, blobs, errors, and a function written in Java. */
public class Sqlite {
    public static void main(String[] args) throws SQLException {
        try (Connection connection = DriverManager.getConnection("jdbc:sqlite::memory:");
             Statement statement = connection.createStatement()) {
            Function.create(connection, "weigh", new Function() {
                @Override
                protected void xFunc() throws SQLException {
                    result(value_text(0).hashCode() % 100 + value_blob(1).length);
                }
            });
            statement.execute("create table item (id integer primary key, name text, price real, data blob)");
            try (PreparedStatement insert = connection.prepareStatement("insert into item values (?, ?, ?, ?)")) {
                for (int id = 0; id < 50_000; id++) {
                    insert.setInt(1, id);
                    insert.setString(2, "é😀" + id % 5);
                    insert.setDouble(3, id / 4.0);
                    insert.setBytes(4, new byte[1 + id % 90]);
                    insert.executeUpdate();
                }
            }
            ResultSet rows =
                statement.executeQuery("select name, sum(price), sum(weigh(name, data)) from item group by name");
            while (rows.next()) show(rows.getString(1), rows.getDouble(2), rows.getLong(3));
            attempt("a duplicate", () -> statement.execute("insert into item (id) values (1)"));
        }
    }
}
