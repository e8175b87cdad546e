import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StoredField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LogDocMergePolicy;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;

/** Indexes generated documents in memory and searches them. The argument is a seed or "steady". */
public class LuceneSearch {
    private static final int VOCABULARY = 30_000;
    private static final Analyzer ANALYZER = new EnglishAnalyzer();

    public static void main(String[] args) throws Exception {
        if (args[0].equals("steady")) {
            IndexSearcher searcher = index(new Dice(0), 4000);
            Harness.steadyState(() -> search(searcher, new Dice(1), 100));
        } else {
            Dice dice = new Dice(Long.parseLong(args[0]));
            Harness.checksum(search(index(dice, 12_000), dice, 1500));
        }
    }

    static IndexSearcher index(Dice dice, int documents) throws Exception {
        Directory directory = new ByteBuffersDirectory();
        IndexWriterConfig config = new IndexWriterConfig(ANALYZER)
                                       .setMaxBufferedDocs(1100)
                                       .setMergePolicy(new LogDocMergePolicy())
                                       .setMergeScheduler(new SerialMergeScheduler());
        try (IndexWriter writer = new IndexWriter(directory, config)) {
            for (int i = 0; i < documents; i++) {
                Document document = new Document();
                document.add(new StoredField("title", dice.words(4, VOCABULARY)));
                document.add(new TextField("body", dice.words(40 + dice.next(120), VOCABULARY), Field.Store.NO));
                writer.addDocument(document);
            }
        }
        IndexSearcher searcher = new IndexSearcher(DirectoryReader.open(directory));
        searcher.setQueryCache(null);
        return searcher;
    }

    static long search(IndexSearcher searcher, Dice dice, int queries) throws Exception {
        QueryParser parser = new QueryParser("body", ANALYZER);
        long sum = 0;
        for (int i = 0; i < queries; i++) {
            String query = switch (i % 5) {
                case 0 -> dice.word(VOCABULARY);
                case 1 -> dice.words(4, 2000);
                case 2 -> "+" + dice.word(100) + " +" + dice.word(500) + " -" + dice.word(500);
                case 3 -> "\"" + dice.words(2, 50) + "\"~3";
                default -> dice.word(500) + "*";
            };
            for (ScoreDoc hit : searcher.search(parser.parse(query), 10).scoreDocs) {
                sum = Harness.mix(sum, hit.doc);
                if (i % 4 == 0) {
                    sum += searcher.doc(hit.doc).get("title").hashCode();
                }
            }
        }
        return sum;
    }
}
