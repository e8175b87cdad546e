import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Loads an in-memory H2 database, then runs transactions and reports. The argument is a seed or "steady". */
public class H2Shop {
    private static final String[] REPORTS = {
        "SELECT c.city, COUNT(*), SUM(s.amount) FROM sale s JOIN customer c ON c.id = s.customer"
            + " GROUP BY c.city ORDER BY 3 DESC, 1 LIMIT 20",
        "SELECT item, MAX(amount) FROM sale WHERE item LIKE 'ka%' GROUP BY item HAVING COUNT(*) > 1 ORDER BY item",
        "SELECT id, RANK() OVER (PARTITION BY city ORDER BY balance, id) FROM customer ORDER BY id LIMIT 100",
    };

    public static void main(String[] args) throws Exception {
        try (Connection db = DriverManager.getConnection("jdbc:h2:mem:shop")) {
            db.setAutoCommit(false);
            if (args[0].equals("steady")) {
                load(db, new Dice(0), 300);
                Harness.steadyState(() -> trade(db, new Dice(0), 300, 200));
            } else {
                Dice dice = new Dice(Long.parseLong(args[0]));
                load(db, dice, 4000);
                for (int day = 0; day < 3; day++) {
                    Harness.checksum(trade(db, dice, 4000, 2000));
                }
            }
        }
    }

    static void load(Connection db, Dice dice, int customers) throws SQLException {
        try (Statement s = db.createStatement()) {
            s.execute("CREATE TABLE customer(id INT PRIMARY KEY, name VARCHAR, city VARCHAR, balance DECIMAL(12,2))");
            s.execute("CREATE TABLE sale(id INT PRIMARY KEY, customer INT REFERENCES customer(id),"
                      + " item VARCHAR, amount DECIMAL(12,2))");
            s.execute("CREATE INDEX ON sale(item)");
        }
        for (int id = 0; id < customers; id++) {
            run(db, "INSERT INTO customer VALUES(?, ?, ?, 0)", id, dice.words(2, 5000), dice.word(60));
        }
        for (int id = 0; id < customers * 8; id++) {
            run(db, "INSERT INTO sale VALUES(?, ?, ?, ?)", id, dice.next(customers), dice.word(900), amount(dice));
        }
        db.commit();
    }

    /** Rolls back at the end, so that every call starts from the same data. */
    static long trade(Connection db, Dice dice, int customers, int sales) throws SQLException {
        long sum = 0;
        for (int i = 1; i <= sales; i++) {
            int customer = dice.next(customers);
            BigDecimal amount = amount(dice);
            run(db, "INSERT INTO sale VALUES(?, ?, ?, ?)", -i, customer, dice.word(900), amount);
            run(db, "UPDATE customer SET balance = balance + ? WHERE id = ?", amount, customer);
            sum = Harness.mix(sum, run(db, "SELECT item, amount FROM sale WHERE customer = ? ORDER BY id", customer));
        }
        for (String report : REPORTS) {
            sum = Harness.mix(sum, run(db, report));
        }
        db.rollback();
        return sum;
    }

    static BigDecimal amount(Dice dice) { return BigDecimal.valueOf(dice.next(100_000), 2); }

    static long run(Connection db, String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = db.prepareStatement(sql)) {
            for (int i = 0; i < values.length; i++) {
                statement.setObject(i + 1, values[i]);
            }
            long sum = 0;
            if (statement.execute()) {
                ResultSet rows = statement.getResultSet();
                int columns = rows.getMetaData().getColumnCount();
                while (rows.next()) {
                    for (int column = 1; column <= columns; column++) {
                        sum = Harness.mix(sum, rows.getString(column).hashCode());
                    }
                }
            }
            return sum;
        }
    }
}
