-- The image sets that frmlab knows, and where they lie on this machine.
local check = require "frm.base.check"
local core = require "frm.core"
local files = require "frm.base.files"

local catalogue = {}

---@class ImageSet
---@field title string
---@field url string of the folder that holds `downloads`
---@field downloads { name: string, sha256: string, archive?: boolean }[] a gzipped file's sum is of its contents
---@field parts table<string, string[]> the files of "train" and "test": images and labels, or batches
---@field batches? boolean in CIFAR's format, of which the first is enough
---@field system? string where a Debian package puts it
---@field package_name? string

---@param title string
---@param url string
---@param sums string[] of the training images and labels, then the test ones
---@return ImageSet
local function idx_set(title, url, sums)
  local train = { "train-images-idx3-ubyte", "train-labels-idx1-ubyte" }
  local test = { "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte" }
  local downloads = {}
  for i, name in ipairs { train[1], train[2], test[1], test[2] } do
    downloads[i] = { name = name .. ".gz", sha256 = sums[i] }
  end
  return { title = title, url = url, downloads = downloads, parts = { train = train, test = test } }
end

---@type table<string, ImageSet>
catalogue.SETS = {
  mnist = idx_set("MNIST digits (LeCun, Cortes and Burges)", "https://storage.googleapis.com/cvdf-datasets/mnist", {
    "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
  }),
  fashion = idx_set("Fashion-MNIST (Zalando Research)", "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com", {
    "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
    "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
    "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
    "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
  }),
  cifar10 = {
    title = "CIFAR-10 (Krizhevsky, Nair and Hinton)",
    url = "https://www.cs.toronto.edu/~kriz",
    batches = true,
    downloads = { {
      name = "cifar-10-binary.tar.gz",
      archive = true,
      sha256 = "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
    } },
    parts = {
      train = { "data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin", "data_batch_5.bin" },
      test = { "test_batch.bin" },
    },
  },
}
catalogue.SETS.fashion.system = "/usr/share/datasets/fashion-mnist"
catalogue.SETS.fashion.package_name = "dataset-fashion-mnist"

---The folder in which frmlab keeps the data set of this name, whether or not it is there yet.
---
---    frm.data.folder "mnist"
---@param name string
---@return string folder that a fetch fills
function catalogue.destination(name)
  check.value("frm.data.folder", "the name", name, "string!")
  local root = files.variable "FRMLAB_DATA" or files.folder "data"
  return root .. "/" .. name
end

---@param path string
---@return string? path of the file, or else of its gzipped form
local function plain_or_packed(path)
  if core.path_kind(path) then return path end
  if core.path_kind(path .. ".gz") then return path .. ".gz" end
end

---@param folder string
---@param set ImageSet
---@param part string
---@return string[]? paths
local function files_in(folder, set, part)
  local paths = {}
  for _, file in ipairs(set.parts[part]) do
    local path = plain_or_packed(folder .. "/" .. file)
    if not path then break end
    table.insert(paths, path)
  end
  local needed = set.batches and 1 or #set.parts[part]
  if #paths >= needed then return paths end
end

---@param name string
---@return { folder: string, train: string[], test: string[] }? found
function catalogue.locate(name)
  local set = catalogue.SETS[name]
  for _, folder in ipairs { catalogue.destination(name), files.folder "data" .. "/" .. name, set.system } do
    local train = files_in(folder, set, "train")
    local test = files_in(folder, set, "test")
    if train and test then return { folder = folder, train = train, test = test } end
  end
end

---@param name string
---@return string advice on getting it
function catalogue.advice(name)
  local advice = "run: frmlab data " .. name
  local package_name = catalogue.SETS[name].package_name
  if not package_name then return advice end
  return advice .. "; or install the package " .. package_name
end

return catalogue
